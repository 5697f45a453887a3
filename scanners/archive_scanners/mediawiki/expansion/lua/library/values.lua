-- mw.clone, mw.allToString and mw.dumpObject.
local _, import = ...
local values = {}

local function clone(value, copies)
	if type(value) ~= 'table' then return value end
	if copies[value] then return copies[value] end
	local copy, metatable = {}, getmetatable(value)
	copies[value] = copy
	for key, item in pairs(value) do copy[key] = clone(item, copies) end
	-- The metatable of loaded data would hide what was just copied.
	if type(metatable) == 'table' and not rawget(metatable, 'mw_loadData') then
		setmetatable(copy, clone(metatable, copies))
	end
	return copy
end

function values.clone(value)
	return clone(value, {})
end

function values.allToString(...)
	local texts = { ... }
	for index = 1, select('#', ...) do texts[index] = tostring(texts[index]) end
	return table.concat(texts, '\t')
end

local function before(a, b)
	if type(a) ~= type(b) then return type(a) < type(b) end
	if type(a) == 'boolean' then return b and not a end
	return (type(a) == 'string' or type(a) == 'number') and a < b
end

function values.dumpObject(root)
	local labels, counts, opened = {}, { table = 0, ['function'] = 0 }, {}
	local function dump(value, indent, whole)
		local kind = type(value)
		if kind == 'string' then return ('%q'):format(value) end
		if not counts[kind] then return tostring(value) end
		if not labels[value] then
			labels[value] = tostring(value)
			if labels[value] == kind then
				counts[kind] = counts[kind] + 1
				labels[value] = kind .. '#' .. counts[kind]
			else
				opened[value] = true
			end
		end
		if kind == 'function' or opened[value] or not whole then return labels[value] end
		opened[value] = true
		local lines, inner, listed, keys = { labels[value] .. ' {' }, indent .. '    ', {}, {}
		if getmetatable(value) then lines[2] = inner .. 'metatable = ' .. dump(getmetatable(value), inner, false) end
		for index, item in ipairs(value) do
			listed[index] = true
			lines[#lines + 1] = inner .. dump(item, inner, true) .. ','
		end
		for key in pairs(value) do keys[#keys + 1] = not listed[key] and key or nil end
		table.sort(keys, before)
		for _, key in ipairs(keys) do
			lines[#lines + 1] = ('%s[%s] = '):format(inner, dump(key, inner, false)) .. dump(value[key], inner, true) .. ','
		end
		return table.concat(lines, '\n') .. '\n' .. indent .. '}'
	end
	return dump(root, '', true)
end

return import('copier')(values)
