-- The `string` library, with a charge for all that C does out of sight of the instruction count.
local import = ...
local meter, matcher, plan_of = import('meter'), import('matcher'), import('patterns').bytes
local byte, find, format, gmatch, gsub = string.byte, string.find, string.format, string.gmatch, string.gsub
local match, rep, sub = string.match, string.rep, string.sub
local error, tonumber, type, spend = error, tonumber, type, meter.spend

local SHORT = 200 -- bytes, whose handling the count of instructions covers
local strings, searching = { char = string.char, len = string.len }, {}

local function refuse(name, index, expected, value)
	error(format("bad argument #%d to '%s' (%s expected, got %s)", index, name, expected, type(value)), 0)
end

local function text_of(name, index, value)
	if type(value) == 'number' then return value .. '' end
	return type(value) == 'string' and value or refuse(name, index, 'string', value)
end

local function integer_of(name, index, value)
	local number = tonumber(value) or refuse(name, index, 'number', value)
	if number % 1 == 0 then return number end
	return number ~= number and 0 or number < 0 and math.ceil(number) or math.floor(number)
end

-- Where a search starts, given its argument `init`.
local function start_of(name, init, length)
	init = integer_of(name, 3, init)
	if init < 0 then init = length + init + 1 end
	return init < 1 and 1 or init > length and length + 1 or init
end

-- Whether C may search so many bytes. If so, the search is paid for.
local function affordable(plan, length)
	if length > plan.longest then return false end
	meter.spent = meter.spent + length / 100 + length ^ plan.degree * plan.worst
	return true
end

local function find_plain(text, needle, at)
	if #needle > SHORT then spend((#text - at + 1) * #needle / 20000) end
	local first, last = find(text, needle, at, true)
	spend(((last or #text) - at + 1) / 1000)
	if first then return first, last end
	return nil
end

local function substitute(plan, text, replacement, most, in_c, place)
	local kind = type(replacement)
	if kind == 'number' then replacement, kind = replacement .. '', 'string' end
	if kind ~= 'string' and kind ~= 'function' and kind ~= 'table' then
		refuse('gsub', 3, 'string/function/table', replacement)
	end
	if most ~= nil then most = integer_of('gsub', 4, most) end
	if not (in_c and (kind ~= 'string' or #replacement <= SHORT) and affordable(plan, #text)) then
		return matcher.gsub(plan, text, replacement, most, place)
	end
	if kind ~= 'string' then meter.enter_callback() end
	local result, count = gsub(text, plan.text, replacement, most and math.min(most, #text + 1))
	if kind ~= 'string' then meter.callbacks = meter.callbacks - 1 end
	if count > 8 or #result > SHORT then spend(count / 8 + #result / 200) end
	return result, count
end

function strings.find(text, pattern, init, plain)
	if type(text) ~= 'string' then text = text_of('find', 1, text) end
	local plan = meter.byte_plans[pattern]
	if not plan and type(pattern) ~= 'string' then pattern = text_of('find', 2, pattern) end
	local at = (init == nil or init == 1) and 1 or start_of('find', init, #text)
	plan = plan or not plain and plan_of(pattern)
	if plain or plan.is_plain then
		if #text <= SHORT then return find(text, pattern, at, true) end
		return find_plain(text, pattern, at)
	end
	if #text <= plan.free or affordable(plan, #text - at + 1) then return find(text, plan.text, at) end
	return matcher.find(plan, text, at)
end

function strings.match(text, pattern, init)
	if type(text) ~= 'string' then text = text_of('match', 1, text) end
	local plan = meter.byte_plans[pattern] or plan_of(text_of('match', 2, pattern))
	if init == nil and #text <= plan.free then return match(text, plan.text) end
	local at = init == nil and 1 or start_of('match', init, #text)
	if #text <= plan.free or affordable(plan, #text - at + 1) then return match(text, plan.text, at) end
	return matcher.match(plan, text, at)
end

function strings.gmatch(text, pattern)
	text, pattern = text_of('gmatch', 1, text), text_of('gmatch', 2, pattern)
	local plan = plan_of(byte(pattern) == 94 and '%' .. pattern or pattern)
	if affordable(plan, #text) then return gmatch(text, plan.text) end
	return matcher.gmatch(plan, text)
end

function strings.gsub(text, pattern, replacement, most)
	if type(text) ~= 'string' then text = text_of('gsub', 1, text) end
	local plan = meter.byte_plans[pattern] or plan_of(text_of('gsub', 2, pattern))
	if replacement == '' and most == nil and #text <= plan.free then return gsub(text, plan.text, '') end
	if most ~= nil or type(replacement) ~= 'string' or #replacement > SHORT then
		return substitute(plan, text, replacement, most, true)
	end
	if #text > plan.free and not affordable(plan, #text) then return matcher.gsub(plan, text, replacement) end
	local result, count = gsub(text, plan.text, replacement)
	if count > 8 or #result > SHORT then spend(count / 8 + #result / 200) end
	return result, count
end

function strings.rep(text, times)
	text, times = text_of('rep', 1, text), integer_of('rep', 2, times)
	if times <= 0 or text == '' then return '' end
	meter.reserve(#text * times)
	return rep(text, times)
end

function strings.byte(text, first, last)
	if last == nil then return byte(text, first) end
	spend(select('#', byte(text, first, last)) / 50)
	return byte(text, first, last)
end

function strings.sub(text, first, last)
	local result = sub(text, first, last)
	if #result > SHORT then spend(#result / 2000) end
	return result
end

for _, name in ipairs{ 'format', 'lower', 'reverse', 'upper' } do
	local plain = string[name]
	strings[name] = function(...)
		local result = plain(...)
		if #result > SHORT then spend(#result / 200) end
		return result
	end
end

-- Some systems' locales give bytes beyond ASCII a case.
if ('\200'):lower() ~= '\200' then
	for name, letters in pairs{ lower = '[A-Z]+', upper = '[a-z]+' } do
		local plain = string[name]
		strings[name] = function(text)
			spend(#text_of(name, 1, text) / 50)
			return (gsub(text, letters, plain))
		end
	end
end

strings.gfind = strings.gmatch
searching.text_of, searching.integer_of, searching.start_of = text_of, integer_of, start_of
searching.affordable, searching.find_plain, searching.substitute = affordable, find_plain, substitute

return { library = strings, searching = searching }
