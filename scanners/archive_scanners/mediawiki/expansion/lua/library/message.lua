-- mw.message: the wiki's own pages of the MediaWiki namespace, then the few messages that are tabulated.
local use, import = ...
local meter, copier = import('meter'), import('copier')
local ask = meter.ask

local message, methods = {}, {}

local function new(fields)
	fields.parameters = {}
	return setmetatable(fields, meter.own.message_metatable)
end

function message.new(key, ...)
	use('checks').checkType('message.new', 1, key, 'string')
	return new{ keys = { key } }:params(...)
end

function message.newRawMessage(text, ...)
	use('checks').checkType('message.newRawMessage', 1, text, 'string')
	return new{ raw = text }:params(...)
end

function message.newFallbackSequence(...) return new{ keys = { ... } } end
function message.rawParam(value) return { raw = value } end
function message.numParam(value) return { num = value } end
function message.getDefaultLanguage() return use('language').getContentLanguage() end

local function adder(wrap)
	return function(self, ...)
		local first = ...
		local is_list = type(first) == 'table' and not (first.raw or first.num or (getmetatable(first) or {}).__tostring)
		for _, value in ipairs(is_list and first or { ... }) do self.parameters[#self.parameters + 1] = wrap(value) end
		return self
	end
end

methods.params = adder(function(value) return value end)
methods.rawParams, methods.numParams = adder(message.rawParam), adder(message.numParam)

function methods:inLanguage(language)
	self.code = type(language) == 'table' and language:getCode() or language
	return self
end

function methods:useDatabase(wanted)
	self.built_in = not wanted
	return self
end

local function source(self)
	for _, key in ipairs(self.keys or {}) do
		local text = ask('message', key, self.code, self.built_in)
		if text then return text end
	end
	return self.raw
end

function methods:exists() return source(self) ~= nil end
function methods:isBlank() return (source(self) or '') == '' end
function methods:isDisabled() return self:isBlank() or source(self) == '-' end

function methods:plain()
	local text = source(self)
	if not text then return '⧼' .. use('text').encode(self.keys[#self.keys] or '') .. '⧽' end
	return (text:gsub('%$([1-9]%d?)', function(digits)
		local value, rest = self.parameters[tonumber(digits)], ''
		if value == nil then value, rest = self.parameters[tonumber(digits:sub(1, 1))], digits:sub(2) end
		if type(value) == 'table' and value.num then
			local language = use('language')
			value = (self.code and language.new(self.code) or language.getContentLanguage()):formatNum(tonumber(value.num))
		end
		return value ~= nil and tostring(type(value) == 'table' and value.raw or value) .. rest
	end))
end

local new_message, new_metatable = copier(message), copier{ __index = methods, __tostring = methods.plain }

return function()
	meter.own.message_metatable = new_metatable()
	return new_message()
end
