-- What modules get of Lua's own library, besides `string`. Nothing here keeps state, or reaches files, the
-- environment, bytecode, addresses or the collector.
local import = ...
local meter, integer_of = import('meter'), import('strings').searching.integer_of
local error, getmetatable, next, rawget, rawset, setmetatable = error, getmetatable, next, rawget, rawset, setmetatable
local select, tonumber, tostring, type, unpack, metatable_of = select, tonumber, tostring, type, unpack, debug.getmetatable
local concat, insert, remove, spend = table.concat, table.insert, table.remove, meter.spend

local MAX_UNPACKED = 8000
-- C is slow to write a number, and modules count through their arguments.
local numerals = {}
for number = 1, 300 do numerals[number] = tostring(number) end

local function need_table(name, value)
	if type(value) ~= 'table' then
		error(("bad argument #1 to '%s' (table expected, got %s)"):format(name, type(value)), 3)
	end
end

local globals = {
	_VERSION = _VERSION, assert = assert, error = error, next = next, pcall = meter.pcall, rawequal = rawequal,
	rawget = rawget, rawset = rawset, select = select, type = type,
}

for name, plain in pairs{ pairs = pairs, ipairs = ipairs } do
	local event = '__' .. name
	globals[name] = function(value)
		local metatable = metatable_of(value)
		local custom = metatable and rawget(metatable, event)
		if not custom then return plain(value) end
		local iterator, state, first = custom(value)
		return iterator, state, first
	end
end

-- That of strings is shared by all calls.
function globals.getmetatable(value)
	if type(value) ~= 'table' then return nil end
	return getmetatable(value)
end

-- A weak table would show when the collector ran.
function globals.setmetatable(value, metatable)
	if type(metatable) == 'table' and rawget(metatable, '__mode') then rawset(metatable, '__mode', nil) end
	return setmetatable(value, metatable)
end

function globals.tostring(value)
	local numeral = numerals[value]
	if numeral then return numeral end
	local kind = type(value)
	if kind == 'string' then return value end
	-- The sign of NaN differs between processors.
	if value ~= value then return 'nan' end
	if kind ~= 'table' and kind ~= 'function' then return tostring(value) end
	local metatable = metatable_of(value)
	return metatable and rawget(metatable, '__tostring') and tostring(value) or kind
end

function globals.tonumber(value, base)
	local number = tonumber(value, base)
	if number ~= value and type(value) == 'string' and #value > 200 then spend(#value / 200) end
	return number
end

function globals.unpack(list, first, last)
	need_table('unpack', list)
	first = first == nil and 1 or integer_of('unpack', 2, first)
	last = last == nil and #list or integer_of('unpack', 3, last)
	if first > last then return end
	if last - first >= MAX_UNPACKED or last >= 2 ^ 31 - 1 or first <= -2 ^ 31 then error('too many results to unpack', 2) end
	spend((last - first) / 50)
	return unpack(list, first, last)
end

local function handled(handler, ok, ...)
	if ok then return true, ... end
	return false, (select(2, meter.pcall(handler, (...))))
end

-- The handler runs after the stack has unwound, so that it never sees a fault.
function globals.xpcall(body, handler)
	return handled(handler, meter.pcall(body))
end

local tables = { getn = table.getn }

-- C takes positions modulo 2^32, and shifts every element from there on.
local function charge_shift(name, list, position)
	position = integer_of(name, 2, position)
	spend(math.abs(position) < 2 ^ 31 and math.max(#list - position, 0) / 50 or 2 ^ 31)
end

function tables.insert(list, ...)
	if select('#', ...) == 2 then
		need_table('insert', list)
		charge_shift('insert', list, (...))
	end
	return insert(list, ...)
end

function tables.remove(list, position)
	if position == nil then return remove(list) end
	need_table('remove', list)
	charge_shift('remove', list, position)
	return remove(list, position)
end

function tables.concat(list, separator, first, last)
	local result = concat(list, separator, first, last)
	local count = (first or last) and math.abs((tonumber(last) or #list) - (tonumber(first) or 1)) or #list
	spend(count / 20 + #result / 500)
	return result
end

function tables.maxn(list)
	need_table('maxn', list)
	local most = 0
	for key in next, list do
		if type(key) == 'number' and key > most then most = key end
	end
	return most
end

for name, each in pairs{ foreach = pairs, foreachi = ipairs } do
	tables[name] = function(list, visit)
		for key, value in each(list) do
			local result = visit(key, value)
			if result ~= nil then return result end
		end
	end
end

local function less(a, b)
	return a < b
end

-- Quicksort has a quadratic worst case, so each comparison is made in Lua, where it is counted.
function tables.sort(list, before)
	return table.sort(list, before == nil and less or type(before) == 'function' and function(a, b) return before(a, b) end or before)
end

local maths = {}
for name, value in pairs(math) do maths[name] = value end
maths.random, maths.randomseed = nil, nil

-- For the parts of `mw`, which charge for these themselves.
local uncounted = {
	date = os.date, find = string.find, gmatch = string.gmatch, match = string.match, metatable_of = metatable_of,
	setmetatable = setmetatable, unpack = unpack,
}

return { globals = globals, table = tables, math = maths, numerals = numerals, uncounted = uncounted }
