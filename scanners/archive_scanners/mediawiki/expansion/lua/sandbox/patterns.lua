-- Reads a Lua pattern, over bytes or over UTF-8, into a plan: its items for matcher.lua, its spelling for Lua's
-- matcher in C, and the longest subject on which the worst case of that matcher, which nothing can interrupt, is small.
local import, python = ...
local meter, utf8 = import('meter'), import('utf8')
local spend = meter.spend
local byte, char, find, sub, concat, max = string.byte, string.char, string.find, string.sub, table.concat, math.max

local MAX_C_STEPS, MAX_C_ITEMS, MAX_C_SUBJECT, MAX_LENGTH, MAX_CAPTURES = 2e6, 200, 2000, 10000, 32
-- C takes some 200 steps in a microsecond, and a search seldom comes near its worst case.
local WORST_STEPS_PER_UNIT = 4000
-- A short subject whose worst case is this small is covered by the count of the instructions around the search.
local FREE_UNITS, SHORT_SUBJECT = 4, 200
local MAX_REQUIRED = 16 -- bytes, which bounds the work of a plain search at each place

-- Spelt out, since C's classes follow the locale.
local ASCII_CLASSES = {
	a = '[A-Za-z]', c = '[%z\1-\31\127]', d = '[0-9]', l = '[a-z]', p = '[!-/:-@[-`{-~]', s = '[\t-\r ]', u = '[A-Z]',
	w = '[0-9A-Za-z]', x = '[0-9A-Fa-f]', z = '%z',
}
local SYMBOLS = '[$+<=>^`|~]' -- no punctuation to Unicode
local CATEGORIES = { a = '^L', c = 'Cc', d = 'Nd', l = 'Ll', p = '^P', s = '^Z', u = 'Lu' }

local categories = meter.memo(function(code) return python('category', code) end)

local function in_wide_class(letter, code)
	if letter == 'x' then
		return code >= 0xFF10 and code <= 0xFF19 or code >= 0xFF21 and code <= 0xFF26 or code >= 0xFF41 and code <= 0xFF46
	end
	if letter == 's' and (code == 0x85 or code == 0x180E) then return true end
	local category = categories[code]
	if letter == 'w' then return category == 'Nd' or byte(category) == 76 end
	return letter ~= 'z' and find(category, CATEGORIES[letter]) ~= nil
end

-- How each byte is spelt in a pattern.
local escaped = { [0] = '%z' }
for code = 1, 255 do escaped[code] = string.gsub(char(code), '[%^$()%%.%[%]*+%-?]', '%%%0') end

local function bracketed(set)
	local parts, code = {}, 0
	while code < 256 do
		local last = code
		if set[code] then
			while #escaped[code] == 1 and set[last + 1] and #escaped[last + 1] == 1 do last = last + 1 end
			parts[#parts + 1] = last > code and char(code, 45, last) or escaped[code]
		end
		code = last + 1
	end
	return #parts == 0 and '[^%z\1-\255]' or '[' .. concat(parts) .. ']'
end

local function read_char(text, at, wide)
	if wide then return utf8.decode(text, at) end
	return byte(text, at), at + 1
end

-- The members of "[...]", "%a" or one character, as ranges of codes and letters of classes.
local function members(text, wide)
	local ranges, letters, at, last, negated = {}, {}, 1, #text, false
	if byte(text) == 91 then
		negated = byte(text, 2) == 94
		at, last = negated and 3 or 2, last - 1
	end
	while at <= last do
		local low, after = read_char(text, at, wide)
		local high = low
		if low == 37 then
			low, after = read_char(text, after, wide)
			high = low
			if low and low < 128 and ASCII_CLASSES[string.lower(char(low))] then letters[#letters + 1], low = char(low), nil end
		elseif byte(text, after) == 45 and after < last then
			high, after = read_char(text, after + 1, wide)
		end
		if low then ranges[#ranges + 1] = { low, high } end
		at = after
	end
	return ranges, letters, negated
end

-- What matches one character. `set` has the bytes that it may start with; `test` decides beyond ASCII, if they do not.
local function new_class(text, wide)
	local ranges, letters, negated = {}, {}, true
	if text ~= '.' then ranges, letters, negated = members(text, wide) end
	local set, top, needs_test = {}, wide and 127 or 255, false
	for _, range in ipairs(ranges) do
		for code = range[1], math.min(range[2], top) do set[code] = true end
		needs_test = needs_test or range[2] > top
	end
	for index, letter in ipairs(letters) do
		local lower = string.lower(letter)
		for code = 0, top do
			local found = find(char(code), ASCII_CLASSES[lower]) and not (wide and find(char(code), SYMBOLS))
			if (not found) == (lower ~= letter) then set[code] = true end
		end
		letters[index], needs_test = { lower, lower == letter }, needs_test or wide and letter ~= 'z'
	end
	if negated then
		for code = 0, 255 do set[code] = not set[code] or nil end
	end
	local class = { set = set }
	if needs_test then
		local sure = {}
		for code = 0, 127 do sure[code] = set[code] end
		for code = 128, 255 do set[code] = code >= 194 or nil end
		class.run = '^' .. bracketed(sure) .. '*'
		local cost = (#ranges + #letters) / 20
		function class.test(code)
			meter.spent = meter.spent + cost
			for index = 1, #ranges do
				if code >= ranges[index][1] and code <= ranges[index][2] then return not negated end
			end
			for index = 1, #letters do
				if in_wide_class(letters[index][1], code) == letters[index][2] then return not negated end
			end
			return negated
		end
	end
	local single = not negated and #letters == 0 and #ranges == 1 and ranges[1][1] == ranges[1][2] and ranges[1][1]
	if single and needs_test then
		class.literal = utf8.encode(single)
		class.set = { [byte(class.literal)] = true }
	end
	class.only = single and (wide and utf8.encode(single) or char(single))
	class.text = text == '.' and '.' or single and not needs_test and escaped[single] or bracketed(class.set)
	class.run = class.run or '^' .. class.text .. '*'
	return class
end

local classes = {
	[false] = meter.memo(function(text) return new_class(text, false) end),
	[true] = meter.memo(function(text) return new_class(text, true) end),
}

-- The position after the class at `at`, or nil and what is wrong with it.
local function class_end(pattern, at, wide)
	local first = byte(pattern, at)
	if first == 37 then
		if at == #pattern then return nil, "malformed pattern (ends with '%')" end
		at = at + 1
	elseif first == 91 then
		at = at + (byte(pattern, at + 1) == 94 and 2 or 1)
		repeat
			if at > #pattern then return nil, "malformed pattern (missing ']')" end
			at = at + (byte(pattern, at) == 37 and 2 or 1)
		until byte(pattern, at) == 93
	end
	return (select(2, read_char(pattern, at, wide)))
end

-- The item at `at` and the position after it. `open` lists the captures that are not closed yet.
local function read_item(plan, open, pattern, at)
	local one, two, wide = sub(pattern, at, at), sub(pattern, at, at + 1), plan.wide
	if one == '(' then
		plan.captures = plan.captures + 1
		if plan.captures > MAX_CAPTURES then return nil, 'too many captures' end
		if two == '()' then
			plan.positions[plan.captures] = true
			return { kind = 'open', index = plan.captures, text = two }, at + 2
		end
		open[#open + 1] = plan.captures
		return { kind = 'open', index = plan.captures, text = one }, at + 1
	elseif one == ')' then
		if #open == 0 then return nil, 'invalid pattern capture' end
		return { kind = 'close', index = table.remove(open), text = one }, at + 1
	elseif two == '$' then
		return { kind = 'end', text = one }, at + 1
	elseif two == '%b' then
		local middle = at + 2 <= #pattern and select(2, read_char(pattern, at + 2, wide))
		if not middle or middle > #pattern then return nil, 'unbalanced pattern' end
		local _, after = read_char(pattern, middle, wide)
		local left, right = sub(pattern, at + 2, middle - 1), sub(pattern, middle, after - 1)
		local seek = '[' .. escaped[byte(left)] .. escaped[byte(right)] .. ']'
		local text = find(left .. right, '^%Z%Z$') and two .. left .. right or nil
		return { kind = 'balance', left = left, right = right, seek = seek, text = text }, after
	elseif two == '%f' then
		if byte(pattern, at + 2) ~= 91 then return nil, "missing '[' after '%f' in pattern" end
		local after, fault = class_end(pattern, at + 2, wide)
		if not after then return nil, fault end
		local class = classes[wide][sub(pattern, at + 2, after - 1)]
		return { kind = 'frontier', class = class, text = two .. bracketed(class.set) }, after
	elseif find(two, '^%%[0-9]') then
		local index = byte(two, 2) - 48
		for _, unclosed in ipairs(open) do index = index == unclosed and 0 or index end
		if index == 0 or index > plan.captures then return nil, 'invalid capture index' end
		return { kind = 'again', index = index, text = two }, at + 2
	end
	local after, fault = class_end(pattern, at, wide)
	if not after then return nil, fault end
	local class, times = classes[wide][sub(pattern, at, after - 1)], string.match(pattern, '^[*+?-]', after)
	if not times then return { kind = 'one', class = class, text = class.literal or class.text }, after end
	return { kind = times, class = class, text = class.text .. times }, after + 1
end

local function disjoint(class, other)
	for code in pairs(other.set) do
		if class.set[code] then return false end
	end
	return true
end

-- Bounds one attempt on n bytes by factor * (n + 1)^degree steps, going from the last item to the first. A repeat
-- multiplies the work only if what follows can fail and can also start with one of its characters; otherwise it
-- is `firm`, and gives nothing back.
local function weigh(plan)
	local degree, factor = 0, 1
	-- Of the items that follow: they always match; they match at the subject's end; the class that they start with.
	local always, at_end, first = true, true, nil
	for index = #plan, 1, -1 do
		local item = plan[index]
		local kind, class = item.kind, item.class
		if kind == 'one' then
			always, at_end, first = false, false, class
		elseif kind == 'end' then
			always, first = false, classes[false]['[^%z\1-\255]']
		elseif kind == 'frontier' then
			always, at_end = false, false
		elseif kind == 'balance' or kind == 'again' or kind == 'fault' then
			degree, always, at_end, first = max(degree, 1), false, false, nil
		elseif class then
			local apart = first and disjoint(class, first)
			local to_end = class.text == '.' and at_end and kind ~= '?'
			item.next, item.firm = first, always or apart or to_end and kind ~= '-'
			if kind == '?' then
				factor = item.firm and factor or factor * 2
			elseif apart then
				degree = max(degree, 1)
			elseif not item.firm then
				degree = degree + 1
			end
			always, first = always or to_end, nil
			if kind == '+' then always, at_end, first = false, false, class end
		end
	end
	plan.first = first
	return plan.anchored and max(degree, 1) or degree + 1, factor
end

-- Whether matching bytes gives what matching characters would, on any UTF-8.
local function suits_bytes(plan)
	local consumes = plan.anchored
	for _, item in ipairs(plan) do
		local kind, class = item.kind, item.class
		if class and class.test and not (kind == 'one' and class.literal) then return false end
		if class and not class.test and class.set[128] and (kind == 'one' or kind == '+' or kind == '?') then return false end
		consumes = consumes or kind == 'one' or kind == '+' or kind == 'balance'
	end
	return consumes and next(plan.positions) == nil
end

-- The longest text that every match holds, or nil if the search for its first character finds as much.
local function required_text(plan)
	local longest, run = '', ''
	for _, item in ipairs(plan) do
		if item.kind == 'fault' then return nil end
		if item.kind == 'one' and item.class.only then
			run = #run < MAX_REQUIRED and run .. item.class.only or run
			longest = #run > #longest and run or longest
		elseif item.kind ~= 'open' and item.kind ~= 'close' then
			run = ''
		end
	end
	return longest ~= '' and longest ~= (plan.first and plan.first.only) and longest or nil
end

-- In a pattern that trims, such as "(.-)%s*$", the ".-" ends where the subject's last run of the class starts.
local function mark_trailer(plan)
	local items = {}
	for _, item in ipairs(plan) do items[#items + 1] = item.kind ~= 'open' and item.kind ~= 'close' and item or nil end
	local lazy, run, last = items[#items - 2], items[#items - 1], items[#items]
	if lazy and lazy.kind == '-' and lazy.class.text == '.' and run.kind == '*' and last.kind == 'end' then
		lazy.trailer = run.class
	end
end

local function new_plan(pattern, wide)
	local plan = { wide = wide, anchored = byte(pattern) == 94, captures = 0, positions = {}, longest = -1, free = -1 }
	local fault = #pattern > MAX_LENGTH and 'pattern is longer than 10000 bytes'
		or wide and not python('is_utf8', pattern) and 'pattern is not UTF-8'
	local open, texts, at, width = {}, {}, plan.anchored and 2 or 1, 1
	while at <= #pattern and not fault do
		local item, after = read_item(plan, open, pattern, at)
		if item then
			plan[#plan + 1], texts[#texts + 1], at = item, item.text, after
			width = width + #(item.text or '')
		else
			fault = after
		end
	end
	-- As in Lua, a fault is raised only by a search that gets so far.
	fault = fault or #open > 0 and 'unfinished capture'
	if fault then plan[#plan + 1] = { kind = 'fault', message = fault } end
	local degree, factor = weigh(plan)
	if #texts == #plan and #plan <= MAX_C_ITEMS then
		plan.text = (plan.anchored and '^' or '') .. concat(texts)
		plan.longest = math.min((MAX_C_STEPS / (factor * width)) ^ (1 / degree) - 1, MAX_C_SUBJECT)
		plan.degree, plan.worst = degree, factor * width / WORST_STEPS_PER_UNIT
		plan.free = math.min((FREE_UNITS / plan.worst) ^ (1 / degree), plan.longest, SHORT_SUBJECT)
		plan.suits_bytes = wide and suits_bytes(plan)
	end
	plan.required = required_text(plan)
	mark_trailer(plan)
	plan.price = 10 + 2 * #plan + 50 * select(2, string.gsub(pattern, '[[\194-\255]', ''))
	plan.is_plain = not find(pattern, '[%^$*+?.(%[%%-]')
	return plan
end

-- A job pays for reading a pattern when it first uses it, whether or not the memo spares that.
local function planner(paid, wide)
	local plans = meter.memo(function(pattern) return new_plan(pattern, wide) end)
	return function(pattern)
		local plan = meter[paid][pattern]
		if plan then return plan end
		plan = plans[pattern]
		spend(plan.price)
		meter[paid][pattern] = plan
		return plan
	end
end

return { bytes = planner('byte_plans', false), characters = planner('character_plans', true) }
