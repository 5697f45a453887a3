-- Gives a function that copies a table of names and a list, and the tables in it. One constructor over upvalues is
-- several times as fast as a loop. Lua allows it 60 entries.
local function copier(original)
	local keys, names, values, fields = {}, {}, {}, {}
	for key in pairs(original) do keys[#keys + 1] = type(key) == 'string' and key or nil end
	table.sort(keys)
	for index = 1, #original do keys[#keys + 1] = index end
	for index, key in ipairs(keys) do
		local value, name = original[key], 'v' .. index
		local field = type(key) == 'string' and key .. '=' .. name or name
		if type(value) == 'table' then value, field = copier(value), field .. '()' end
		names[index], values[index], fields[index] = name, value, field
	end
	if #keys == 0 then return function() return {} end end
	local source = 'local ' .. table.concat(names, ',') .. '=... return function() return {' .. table.concat(fields, ',') .. '} end'
	return assert(loadstring(source, '=copier'))(unpack(values))
end

return copier
