-- mw.ustring. Positions count characters; on ASCII they are those of bytes, and C does the work.
local _, import = ...
local meter, matcher, utf8, raw = import('meter'), import('matcher'), import('utf8'), import('base').uncounted
local plan_of, searching = import('patterns').characters, import('strings').searching
local ask, affordable, type, find, sub = meter.ask, searching.affordable, type, raw.find, string.sub
local text_of, integer_of, start_of = searching.text_of, searching.integer_of, searching.start_of

local LONG, REMEMBERED, LONE_PERCENT = 200, 64, { [''] = '%%' }
local count_characters = meter.remembering(function(text) return 'length', text end)

-- A call keeps the lengths of its latest texts, and the offsets of their characters.
local function forget_texts()
	local own = meter.own
	own.lengths, own.offset_lists, own.texts_kept = {}, {}, 0
end

-- The number of characters, or false if the text is not UTF-8.
local function length_of(text)
	local own = meter.own
	local length = own.lengths[text]
	if length then return length end
	if #text > LONG then meter.spend(#text / 100) end
	local _, last = find(text, '^[^\128-\255]*')
	if last == #text and last <= LONG then return last end
	length = last == #text and last or count_characters(text)
	if own.texts_kept == REMEMBERED then forget_texts() end
	own.lengths[text], own.texts_kept = length, own.texts_kept + 1
	return length
end

local function checked(name, text)
	if type(text) ~= 'string' then text = text_of(name, 1, text) end
	return text, length_of(text) or error(("bad argument #1 to '%s' (string is not UTF-8)"):format(name), 0)
end

-- The byte position of each character, and that after the last.
local function offsets_of(text)
	local offsets = meter.own.offset_lists[text]
	if not offsets then
		length_of(text)
		offsets = {}
		local count = 1
		for at in raw.gmatch(text, '()[^\128-\191]') do offsets[count], count = at, count + 1 end
		offsets[count], meter.own.offset_lists[text] = #text + 1, offsets
	end
	return offsets
end

-- The number of the character that holds a byte.
local function place(text, at)
	local offsets = offsets_of(text)
	local low, high = 1, #offsets
	while low < high do
		local middle = high - (high - low - (high - low) % 2) / 2
		if offsets[middle] <= at then low = middle else high = middle - 1 end
	end
	return low
end

local function range(name, length, first, last)
	first, last = integer_of(name, 2, first), integer_of(name, 3, last)
	if first < 0 then first = length + first + 1 end
	if last < 0 then last = length + last + 1 end
	return first < 1 and 1 or first, last > length and length or last
end

local ustring = {
	byte = string.byte, format = string.format, rep = string.rep, maxPatternLength = 10000, maxStringLength = 2097152,
}

function ustring.len(text)
	return length_of(text_of('len', 1, text)) or nil
end

function ustring.isutf8(text)
	return length_of(text_of('isutf8', 1, text)) ~= false
end

function ustring.sub(given, first, last)
	local text, length = checked('sub', given)
	first, last = range('sub', length, first or 1, last or -1)
	if first > last then return '' end
	if length == #text then return sub(text, first, last) end
	local offsets = offsets_of(text)
	return sub(text, offsets[first], offsets[last + 1] - 1)
end

function ustring.byteoffset(given, count, at)
	local text, length = checked('byteoffset', given)
	count, at = integer_of('byteoffset', 2, count or 1), integer_of('byteoffset', 3, at or 1)
	if at < 0 then at = #text + at + 1 end
	if at < 1 or at > #text then return nil end
	local offsets, index = offsets_of(text), place(text, at)
	index = index + count - (count > 0 and offsets[index] == at and 1 or 0)
	return index <= length and offsets[index] or nil
end

function ustring.gcodepoint(given, first, last)
	local text, length = checked('gcodepoint', given)
	first, last = range('gcodepoint', length, first or 1, last or -1)
	local at, code = (first == 1 or length == #text) and first or offsets_of(text)[first], nil
	return function()
		if first > last then return nil end
		first, code, at = first + 1, utf8.decode(text, at)
		return code
	end
end

local each_code = ustring.gcodepoint

function ustring.codepoint(text, first, last)
	local codes = {}
	for code in each_code(text, first, last or first or 1) do codes[#codes + 1] = code end
	return unpack(codes)
end

function ustring.char(...)
	local characters = { ... }
	for index = 1, select('#', ...) do
		local code = integer_of('char', index, characters[index])
		if code < 0 or code > 0x10FFFF then error(("bad argument #%d to 'char' (value out of range)"):format(index), 2) end
		characters[index] = utf8.encode(code >= 0xD800 and code < 0xE000 and 0xFFFD or code)
	end
	return table.concat(characters)
end

for _, case in ipairs{ 'lower', 'upper' } do
	local change, change_ascii = meter.remembering(function(text) return 'change_case', nil, case, text end), string[case]
	ustring[case] = function(given)
		local text, length = checked(case, given)
		return length == #text and change_ascii(text) or change(text)
	end
end

for _, form in ipairs{ 'NFC', 'NFD', 'NFKC', 'NFKD' } do
	ustring['to' .. form] = function(text)
		text = text_of('to' .. form, 1, text)
		local length = length_of(text)
		return length == #text and text or length and ask('normalise', form, text) or nil
	end
end

-- The subject, the pattern's plan, the byte to start at, and whether the subject is ASCII.
local function prepared(name, text, pattern, init)
	-- Modules try pattern after pattern on one text.
	local own = meter.own
	local length = own.latest_text == text and own.latest_length
	if not length then
		text, length = checked(name, text)
		own.latest_text, own.latest_length = text, length
	end
	local plan = meter.character_plans[pattern] or plan_of(text_of(name, 2, pattern))
	if init == nil then return text, plan, 1, length == #text end
	local at, ascii = start_of(name, init, length), length == #text
	return text, plan, (ascii or at == 1) and at or offsets_of(text)[at], ascii
end

local function placed(text, first, last, ...)
	if not first then return nil end
	return place(text, first), place(text, last + 1) - 1, ...
end

local function find_plain(given, needle, init)
	local text, length = checked('find', given)
	if type(needle) ~= 'string' then needle = text_of('find', 2, needle) end
	local at = init == nil and 1 or start_of('find', init, length)
	if length == #text then return searching.find_plain(text, needle, at) end
	return placed(text, searching.find_plain(text, needle, at == 1 and at or offsets_of(text)[at]))
end

function ustring.find(given, pattern, init, plain)
	if plain then return find_plain(given, pattern, init) end
	local text, plan, at, ascii = prepared('find', given, pattern, init)
	if (ascii or plan.suits_bytes) and affordable(plan, #text - at + 1) then
		if ascii then return find(text, plan.text, at) end
		return placed(text, find(text, plan.text, at))
	end
	return matcher.find(plan, text, at, not ascii and place)
end

function ustring.match(given, pattern, init)
	local text, plan, at, ascii = prepared('match', given, pattern, init)
	if (ascii or plan.suits_bytes) and affordable(plan, #text - at + 1) then return raw.match(text, plan.text, at) end
	return matcher.match(plan, text, at, not ascii and place)
end

function ustring.gmatch(given, pattern)
	if type(pattern) == 'string' and sub(pattern, 1, 1) == '^' then pattern = '%' .. pattern end
	local text, plan, _, ascii = prepared('gmatch', given, pattern)
	if (ascii or plan.suits_bytes) and affordable(plan, #text) then return raw.gmatch(text, plan.text) end
	return matcher.gmatch(plan, text, not ascii and place)
end

function ustring.gsub(given, pattern, replacement, most)
	local text, plan, _, ascii = prepared('gsub', given, pattern)
	-- Unlike in string.gsub, a percent sign that escapes nothing stays.
	if replacement ~= '' and type(replacement) == 'string' and searching.find_plain(replacement, '%', 1) then
		replacement = string.gsub(replacement, '%%([%d%%]?)', LONE_PERCENT)
	end
	return searching.substitute(plan, text, replacement, most, ascii or plan.suits_bytes, not ascii and place)
end

local new_ustring = import('copier')(ustring)

return function()
	forget_texts()
	return new_ustring()
end
