-- mw.uri.
local use, import = ...
local meter, copier, text_of = import('meter'), import('copier'), import('strings').searching.text_of
local ask = meter.ask

local SPACES = { QUERY = '+', PATH = '%20', WIKI = '_' }
local uri, methods, readers, writers = {}, {}, {}, {}

local function style_of(name, style)
	style = string.upper(style or 'QUERY')
	return SPACES[style] and style or error(("bad argument #2 to '%s' (expected QUERY, PATH, or WIKI)"):format(name), 3)
end

local function encode(text, style)
	style = style_of('encode', style)
	return (text_of('encode', 1, text):gsub(style == 'WIKI' and '[^%w_.~!$()*,/:;@-]' or '[^%w_.~-]', function(c)
		return c == ' ' and SPACES[style] or ('%%%02X'):format(c:byte())
	end))
end

local function decode(text, style)
	style, text = style_of('decode', style), text_of('decode', 1, text)
	if style ~= 'PATH' then text = text:gsub('%' .. SPACES[style], ' ') end
	return (text:gsub('%%(%x%x)', function(digits) return string.char(tonumber(digits, 16)) end))
end

local function build_query(query)
	local parts = {}
	for key, values in pairs(query) do
		for _, value in ipairs(type(values) == 'table' and values or { values }) do
			parts[#parts + 1] = encode(key) .. (value and '=' .. encode(tostring(value)) or '')
		end
	end
	return table.concat(parts, '&')
end

local function parse_query(text, first, last)
	local query = {}
	for pair in text:sub(first or 1, last):gmatch('[^&]+') do
		local key, sign, value = pair:match('^([^=]*)(=?)(.*)')
		key, value = decode(key), sign == '=' and decode(value)
		local earlier = query[key]
		if type(earlier) == 'table' then
			earlier[#earlier + 1] = value
		else
			query[key] = earlier ~= nil and { earlier, value } or value
		end
	end
	return query
end

function readers:userInfo() return self.user and self.user .. (self.password and ':' .. self.password or '') end
function readers:hostPort() return self.host and self.host .. (self.port and ':' .. self.port or '') end
function readers:queryString() return self.query and build_query(self.query) end

function readers:authority()
	return self.userInfo and self.userInfo .. '@' .. (self.hostPort or '') or self.hostPort
end

function readers:relativePath()
	return (self.path or '') .. (self.query and '?' .. self.queryString or '') .. (self.fragment and '#' .. self.fragment or '')
end

-- The text before the first mark and that after it; or the whole text and nil.
local function cut(text, mark)
	local at = text and text:find(mark, 1, true)
	if not at then return text, nil end
	return text:sub(1, at - 1), text:sub(at + 1)
end

function writers:userInfo(text) self.user, self.password = cut(text, ':') end
function writers:queryString(text) self.query = text and parse_query(text) end

function writers:hostPort(text)
	local host, port = (text or ''):match('^(.*):(%d+)$')
	self.host, self.port = host or text, tonumber(port)
end

function writers:authority(text)
	local before, after = cut(text, '@')
	self.userInfo, self.hostPort = after and before, after or before
end

function writers:relativePath(text)
	text, self.fragment = cut(text, '#')
	self.path, self.queryString = cut(text, '?')
end

local metatable = {}

function metatable:__index(key)
	if readers[key] then return readers[key](self) end
	return methods[key]
end

function metatable:__newindex(key, value)
	if writers[key] then writers[key](self, value) else rawset(self, key, value) end
end

function metatable:__tostring()
	return (self.protocol and self.protocol .. ':' or '') .. (self.authority and '//' .. self.authority or '') .. self.relativePath
end

function methods:parse(text)
	local protocol, rest = text:match('^([^:/?#]+):(.*)')
	local authority, relative = (rest or text):match('^//([^/?#]*)(.*)')
	self.protocol = protocol or self.protocol
	if authority then self.authority = authority end
	self.relativePath = relative or rest or text
	return self
end

function methods:clone() return use('uri').new(self) end

function methods:extend(parameters)
	self.query = self.query or {}
	for key, value in pairs(parameters) do self.query[key] = value end
	return self
end

function uri.new(source)
	local object = setmetatable({}, meter.own.uri_metatable)
	if type(source) == 'string' then return object:parse(source) end
	for key, value in pairs(source or {}) do object[key] = use('values').clone(value) end
	return object
end

local FIELD_TYPES = {
	{ 'protocol', 'string' }, { 'user', 'string' }, { 'password', 'string' }, { 'host', 'string' }, { 'port', 'number' },
	{ 'path', 'string' }, { 'query', 'table' }, { 'fragment', 'string' },
}

function uri.validate(object)
	local faults = {}
	for _, field in ipairs(FIELD_TYPES) do
		local name, kind, value = field[1], field[2], object[field[1]]
		if value ~= nil and type(value) ~= kind then
			faults[#faults + 1] = ('.%s must be a %s, not %s'):format(name, kind, type(value))
		elseif name == 'port' and value and (value % 1 ~= 0 or value < 1 or value > 65535) then
			faults[#faults + 1] = 'invalid .port'
		end
	end
	return #faults == 0, table.concat(faults, '; ')
end

for _, kind in ipairs{ 'local', 'full', 'canonical' } do
	uri[kind .. 'Url'] = function(page, query)
		local address = ask('url', kind, tostring(page), type(query) == 'table' and build_query(query) or query)
		return address and use('uri').new(address)
	end
end

function uri.anchorEncode(text) return ask('anchor', text_of('anchorEncode', 1, text)) end
uri.encode, uri.decode, uri.buildQueryString, uri.parseQueryString = encode, decode, build_query, parse_query

local new_uri, new_metatable = copier(uri), copier(metatable)

return function()
	meter.own.uri_metatable = new_metatable()
	return new_uri()
end
