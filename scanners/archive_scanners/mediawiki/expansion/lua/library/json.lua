-- JSON for mw.text and mw.loadJsonData. Python reads it.
local use, import = ...
local ask = import('meter').ask

local PRESERVE_KEYS, TRY_FIXING, PRETTY = 1, 2, 4
local ESCAPES = { ['"'] = '\\"', ['\\'] = '\\\\', ['\b'] = '\\b', ['\f'] = '\\f', ['\n'] = '\\n', ['\r'] = '\\r', ['\t'] = '\\t' }

local function has(flags, flag)
	return math.floor(flags / flag) % 2 == 1
end

local function refuse(what)
	error('mw.text.jsonEncode: Cannot encode ' .. what, 0)
end

local function quoted(text)
	if not use('ustring').isutf8(text) then refuse('text that is not UTF-8') end
	return '"' .. text:gsub('[%z\1-\31"\\]', function(c) return ESCAPES[c] or ('\\u%04x'):format(c:byte()) end) .. '"'
end

-- The shortest form that reads back the same.
local function numeral(number)
	if number - number ~= 0 then refuse('non-finite numbers') end
	if number % 1 == 0 and math.abs(number) <= 2 ^ 53 then return ('%d'):format(number) end
	for digits = 15, 17 do
		local text = ('%.' .. digits .. 'g'):format(number)
		if tonumber(text) == number then return (text:gsub('^(-?%d)e', '%1.0e'):gsub('e([+-])0', 'e%1')) end
	end
end

local function encode(value, first, indent, open)
	local kind = type(value)
	if kind == 'string' then return quoted(value) end
	if kind == 'number' then return numeral(value) end
	if kind == 'function' then refuse("type 'function'") end
	if kind ~= 'table' then return value == nil and 'null' or tostring(value) end
	if open[value] then refuse('recursive tables') end
	local keys, items, inner, is_list = {}, {}, indent and indent .. '    ', true
	for key in pairs(value) do
		if type(key) ~= 'string' and type(key) ~= 'number' then refuse(type(key) .. ' as a key') end
		keys[#keys + 1] = key
	end
	if #keys == 0 then return '[]' end
	for index = 1, #keys do is_list = is_list and value[first + index - 1] ~= nil end
	open[value] = true
	for index, key in ipairs(keys) do
		local item = encode(value[is_list and first + index - 1 or key], first, inner, open)
		items[index] = is_list and item or quoted(tostring(key)) .. (indent and ': ' or ':') .. item
	end
	open[value] = nil
	local body = (inner or '') .. table.concat(items, ',' .. (inner or '')) .. (indent or '')
	return is_list and '[' .. body .. ']' or '{' .. body .. '}'
end

return import('copier'){
	encode = function(value, flags)
		return encode(value, has(flags, PRESERVE_KEYS) and 0 or 1, has(flags, PRETTY) and '\n', {})
	end,
	decode = function(text, flags)
		return ask('decode_json', text, has(flags, PRESERVE_KEYS), has(flags, TRY_FIXING))
	end,
}
