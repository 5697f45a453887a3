-- Pattern matching in Lua, where every step is counted: for UTF-8, and for searches that C might never finish.
-- C only skips over runs of a class, which is charged by the distance.
local import = ...
local meter, decode = import('meter'), import('utf8').decode
local byte, find, sub, concat, type, unpack = string.byte, string.find, string.sub, table.concat, type, unpack
local spend = meter.spend

local UNITS_PER_BYTE, SHORT = 1 / 100, 200
local matcher = {}

-- The position after the character at `at`, if the class has it.
local function step(class, text, at, wide)
	local first = byte(text, at)
	if not class.set[first] then return nil end
	if first < 128 or not wide then return at + 1 end
	local code, after = decode(text, at)
	if not class.test or class.test(code) then return after end
end

local function back(text, at, wide)
	repeat
		at = at - 1
		local code = wide and byte(text, at)
	until not code or code < 128 or code > 191
	return at
end

local function seek(text, class, at)
	local found = find(text, class, at)
	spend(((found or #text) - at + 1) * UNITS_PER_BYTE)
	return found
end

local function run_end(class, text, at, wide)
	while true do
		local after = step(class, text, at, wide)
		if not after then return at end
		if after == at + 1 or not class.test then
			local _, last = find(text, class.run, after)
			spend((last - at) * UNITS_PER_BYTE)
			after = last + 1
		end
		at = after
	end
end

-- Where the run of the class that ends the text starts, but not before `at`.
local function trailer_start(class, text, at, wide)
	local start = #text + 1
	while start > at do
		local before = back(text, start, wide)
		if not step(class, text, before, wide) then break end
		start = before
	end
	return start
end

local function balance_end(item, text, at)
	local left, right, depth = item.left, item.right, 1
	if sub(text, at, at + #left - 1) ~= left then return nil end
	while depth > 0 do
		at = seek(text, item.seek, at + 1)
		if not at then return nil end
		if sub(text, at, at + #right - 1) == right then
			depth = depth - 1
		elseif sub(text, at, at + #left - 1) == left then
			depth = depth + 1
		end
	end
	return at + #right
end

local function at_frontier(class, text, at, wide)
	if at > #text and not class.set[0] or at <= #text and not step(class, text, at, wide) then return false end
	if at == 1 then return not class.set[0] end
	return not step(class, text, back(text, at, wide), wide)
end

-- Matches the items from `index` on at `at`, and returns the position after them. Capture n lies from
-- spans[n] to just before spans[-n].
local function attempt(plan, index, text, at, spans)
	local wide = plan.wide
	for index = index, #plan do
		local item = plan[index]
		local kind, class = item.kind, item.class
		if kind == 'one' then
			at = step(class, text, at, wide)
		elseif kind == 'open' then
			spans[item.index] = at
		elseif kind == 'close' then
			spans[-item.index] = at
		elseif kind == '*' or kind == '+' then
			local least = kind == '*' and at or step(class, text, at, wide)
			at = least and run_end(class, text, least, wide)
			while at and not item.firm and at > least do
				local after = (not item.next or item.next.set[byte(text, at)] or at > #text)
					and attempt(plan, index + 1, text, at, spans)
				if after then return after end
				at = back(text, at, wide)
			end
		elseif item.trailer then
			at = trailer_start(item.trailer, text, at, wide)
		elseif kind == '-' then
			local leaps = class.text == '.' and item.next and item.next.text
			while at do
				at = leaps and (seek(text, leaps, at) or #text + 1) or at
				local after = attempt(plan, index + 1, text, at, spans)
				if after then return after end
				at = step(class, text, at, wide)
			end
		elseif kind == '?' then
			local after = step(class, text, at, wide)
			after = after and attempt(plan, index + 1, text, after, spans)
			if after then return after end
		elseif kind == 'end' then
			at = at > #text and at
		elseif kind == 'frontier' then
			at = at_frontier(class, text, at, wide) and at
		elseif kind == 'balance' then
			at = balance_end(item, text, at)
		elseif kind == 'again' then
			local earlier = spans[-item.index] and sub(text, spans[item.index], spans[-item.index] - 1)
			spend(#(earlier or '') * UNITS_PER_BYTE)
			at = earlier and sub(text, at, at + #earlier - 1) == earlier and at + #earlier
		else
			error(item.message, 0)
		end
		if not at then return nil end
	end
	return at
end

local function following(text, at, wide)
	if not wide then return at + 1 end
	local _, after = decode(text, at)
	return after
end

-- Where the first match from `at` on starts, and the position after it.
local function search(plan, text, at, spans)
	-- Modules search whole pages for templates that few of them have, and try many patterns on each value.
	if plan.required and (not plan.anchored or #text <= SHORT) then
		local found = find(text, plan.required, at, true)
		spend(((found or #text) - at + 1) * UNITS_PER_BYTE)
		if not found then return nil end
	end
	if plan.anchored then
		local after = attempt(plan, 1, text, at, spans)
		return after and at, after
	end
	local first, beyond = plan.first and plan.first.text, #text + 1
	while at <= beyond do
		at = first and (seek(text, first, at) or beyond) or at
		local after = attempt(plan, 1, text, at, spans)
		if after then return at, after end
		at = following(text, at, plan.wide)
	end
end

-- The captures, or else the whole match. `place` turns a byte position into the caller's kind of position.
local function captured(plan, text, from, after, spans, place)
	spend((after - from) * (plan.captures + 1) / 1000)
	if plan.captures == 0 then return sub(text, from, after - 1) end
	local values = {}
	for index = 1, plan.captures do
		local at = spans[index]
		values[index] = plan.positions[index] and (place and place(text, at) or at) or sub(text, at, spans[-index] - 1)
	end
	return unpack(values)
end

function matcher.find(plan, text, at, place)
	local spans = {}
	local from, after = search(plan, text, at, spans)
	if not from then return nil end
	local first, last = place and place(text, from) or from, (place and place(text, after) or after) - 1
	if plan.captures == 0 then return first, last end
	return first, last, captured(plan, text, from, after, spans, place)
end

function matcher.match(plan, text, at, place)
	local spans = {}
	local from, after = search(plan, text, at, spans)
	if not from then return nil end
	return captured(plan, text, from, after, spans, place)
end

function matcher.gmatch(plan, text, place)
	local at, spans = 1, {}
	return function()
		local from, after = search(plan, text, at, spans)
		if not from then return nil end
		at = after > from and after or following(text, after, plan.wide)
		return captured(plan, text, from, after, spans, place)
	end
end

local function filled(template, whole, ...)
	local values = { ... }
	spend(#template / 10)
	return (string.gsub(template, '%%(.?)', function(mark)
		if not find(mark, '[0-9]') then return mark end
		local value = mark == '0' and whole or values[byte(mark) - 48] or error('invalid capture index', 0)
		spend(#tostring(value) * UNITS_PER_BYTE)
		return value
	end))
end

function matcher.gsub(plan, text, replacement, most, place)
	local kind, parts, spans, copied, at, count, size = type(replacement), {}, {}, 1, 1, 0, #text
	local constant = kind == 'string' and not find(replacement, '%', 1, true)
	while not most or count < most do
		local from, after = search(plan, text, at, spans)
		if not from then break end
		local value = replacement
		if kind == 'function' then
			value = replacement(captured(plan, text, from, after, spans, place))
		elseif kind == 'table' then
			value = replacement[(captured(plan, text, from, after, spans, place))]
		elseif not constant then
			value = filled(replacement, sub(text, from, after - 1), captured(plan, text, from, after, spans, place))
		end
		if value then
			if type(value) == 'number' then value = value .. '' end
			if type(value) ~= 'string' then error('invalid replacement value (a ' .. type(value) .. ')', 0) end
			parts[#parts + 1] = sub(text, copied, from - 1)
			parts[#parts + 1] = value
			copied, size = after, size + #value
		end
		at, count = after > from and after or following(text, after, plan.wide), count + 1
		if plan.anchored then break end
	end
	if copied == 1 and #parts == 0 then return text, count end
	parts[#parts + 1] = sub(text, copied)
	meter.reserve(size)
	return concat(parts), count
end

return matcher
