-- mw.text.
local use, import = ...
local meter, raw, text_of = import('meter'), import('base').uncounted, import('strings').searching.text_of
local ask, gsub, sub, type = meter.ask, string.gsub, string.sub, type

local ENTITIES = { ['<'] = '&lt;', ['>'] = '&gt;', ['&'] = '&amp;', ['"'] = '&quot;', ["'"] = '&#039;', ['\194\160'] = '&nbsp;' }
local CHARACTERS = { lt = '<', gt = '>', amp = '&', quot = '"', nbsp = '\194\160' }

local text = { JSON_PRESERVE_KEYS = 1, JSON_TRY_FIXING = 2, JSON_PRETTY = 4 }

function text.trim(value, characters)
	if type(value) ~= 'string' then value = text_of('trim', 1, value) end
	if characters then
		return use('ustring').match(value, '^[' .. characters .. ']*(.-)[' .. characters .. ']*$')
	end
	if value == '' then return value end
	meter.spent = meter.spent + #value / 100
	local first = raw.find(value, '[^\t\r\n\f ]')
	return first and raw.match(value, '^.*[^\t\r\n\f ]', first) or ''
end

function text.encode(value, characters)
	return (use('ustring').gsub(value, '[' .. (characters or '<>&"\'\194\160') .. ']', function(character)
		return ENTITIES[character] or '&#' .. use('ustring').codepoint(character) .. ';'
	end))
end

function text.decode(value, all_names)
	return (gsub(value, '&(#?%w+);', function(name)
		local code = tonumber(name:match('^#(%d+)$')) or tonumber(name:match('^#x(%x+)$') or '', 16)
		if code then return code <= 0x10FFFF and use('ustring').char(code) end
		return CHARACTERS[name] or all_names and ask('entity', name)
	end))
end

local function numbered(character)
	return '&#' .. character:byte() .. ';'
end

local function numbered_after(before, character)
	return before .. numbered(character)
end

function text.nowiki(value)
	value = '\n' .. gsub(value, '["&\'<=>%[%]{|}]', numbered)
	value = gsub(value, '\r\n', '&#13;\n')
	value = gsub(value, '([\r\n])([#*:; \t\r\n])', numbered_after)
	value = gsub(value, '([\r\n])%-%-%-%-', '%1&#45;---')
	value = gsub(gsub(sub(value, 2), '__', '_&#95;'), '://', '&#58;//')
	value = gsub(value, '%f[%w]([Mm]ailto):', '%1&#58;')
	for _, word in ipairs{ 'ISBN', 'RFC', 'PMID' } do value = gsub(value, '(' .. word .. ')(%s)', numbered_after) end
	return value
end

function text.gsplit(value, pattern, plain)
	local ustring = use('ustring')
	local find, cut, at, length = ustring.find, ustring.sub, 1, ustring.len(value)
	return function()
		if not at then return nil end
		local from = at
		local first, last = find(value, pattern, at, plain)
		if not first then
			at = nil
			return cut(value, from)
		elseif last < first then
			at = first < length and first + 1 or nil
			return cut(value, from, first)
		end
		at = last + 1
		return cut(value, from, first - 1)
	end
end

local gsplit, encode = text.gsplit, text.encode

function text.split(value, pattern, plain)
	local parts = {}
	for part in gsplit(value, pattern, plain) do parts[#parts + 1] = part end
	return parts
end

function text.listToText(list, separator, conjunction)
	local count = #list
	if count < 2 then return count == 1 and tostring(list[1]) or '' end
	separator = separator or ask('message', 'comma-separator')
	conjunction = conjunction or ask('message', 'and') .. ask('message', 'word-separator')
	return table.concat(list, separator, 1, count - 1) .. conjunction .. list[count]
end

function text.truncate(value, length, ellipsis, adjust)
	local ustring = use('ustring')
	local whole = ustring.len(value)
	if whole <= math.abs(length) then return value end
	ellipsis = ellipsis or ask('message', 'ellipsis')
	local kept = math.max(math.abs(length) - (adjust and ustring.len(ellipsis) or 0), 0)
	if kept + ustring.len(ellipsis) >= whole then return value end
	if kept == 0 then return ellipsis end
	return length > 0 and ustring.sub(value, 1, kept) .. ellipsis or ellipsis .. ustring.sub(value, -kept)
end

function text.tag(name, attributes, content)
	if type(name) == 'table' then name, attributes, content = name.name, name.attrs, name.content end
	use('checks').checkType('tag', 1, name, 'string')
	local start = '<' .. name
	for key, value in pairs(attributes or {}) do
		if type(key) ~= 'string' or key:find('[\t\r\n\f /<>"\'=]') then error("bad argument #2 to 'tag' (invalid key)", 2) end
		if value then start = start .. ' ' .. key .. (value == true and '' or '="' .. encode(tostring(value)) .. '"') end
	end
	if not content then return start .. (content == false and ' />' or '>') end
	return start .. '>' .. content .. '</' .. name .. '>'
end

for name, request in pairs{ killMarkers = 'kill_markers', unstripNoWiki = 'unstrip_nowiki' } do
	text[name] = function(value)
		value = text_of(name, 1, value)
		return value:find('\127', 1, true) and ask(request, value) or value
	end
end

local kill_markers, unstrip_nowiki = text.killMarkers, text.unstripNoWiki

function text.unstrip(value) return kill_markers(unstrip_nowiki(value)) end
function text.jsonEncode(value, flags) return use('json').encode(value, flags or 0) end
function text.jsonDecode(json, flags) return use('json').decode(text_of('jsonDecode', 1, json), flags or 0) end

return import('copier')(text)
