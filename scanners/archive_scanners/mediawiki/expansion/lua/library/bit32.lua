-- require('bit32'): operations on numbers modulo 2^32.
local use, import = ...
local integer_of, floor = import('strings').searching.integer_of, math.floor

local SIZE = 2 ^ 32
local bit32 = {}

local function word(value)
	return floor(tonumber(value) or integer_of('bit32', 1, value)) % SIZE
end

local function both(a, b)
	local result, bit = 0, 1
	while a > 0 and b > 0 do
		local low_a, low_b = a % 2, b % 2
		result, bit, a, b = result + low_a * low_b * bit, bit * 2, (a - low_a) / 2, (b - low_b) / 2
	end
	return result
end

local function folding(start, combine)
	return function(...)
		local result, values = start, { ... }
		for index = 1, select('#', ...) do result = combine(result, word(values[index])) end
		return result
	end
end

local function left(value, places)
	if math.abs(places) >= 32 then return 0 end
	return floor(word(value) * 2 ^ places) % SIZE
end

local function field_size(field, width)
	if field < 0 or width < 1 or field + width > 32 then error('trying to access non-existent bits', 3) end
	return 2 ^ width
end

bit32.band = folding(SIZE - 1, both)
bit32.bor = folding(0, function(a, b) return a + b - both(a, b) end)
bit32.bxor = folding(0, function(a, b) return a + b - 2 * both(a, b) end)
bit32.lshift = left

function bit32.bnot(value) return SIZE - 1 - word(value) end
function bit32.btest(...) return use('bit32').band(...) ~= 0 end
function bit32.rshift(value, places) return left(value, -places) end
function bit32.lrotate(value, places) return left(value, places % 32) + left(value, places % 32 - 32) end
function bit32.rrotate(value, places) return use('bit32').lrotate(value, -places) end
function bit32.extract(value, field, width) return left(value, -field) % field_size(field, width or 1) end

function bit32.arshift(value, places)
	if places <= 0 or word(value) < SIZE / 2 then return left(value, -places) end
	return SIZE - 1 - left(SIZE - 1 - word(value), -places)
end

function bit32.replace(value, bits, field, width)
	local size = field_size(field, width or 1)
	return word(value) + (word(bits) % size - left(value, -field) % size) * 2 ^ field
end

return import('copier')(bit32)
