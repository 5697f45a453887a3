-- require('strict'): using an undeclared global variable is an error.
local _, import = ...
local meter = import('meter')

local function read(_, name)
	if name ~= 'arg' then error(("variable '%s' is not declared"):format(tostring(name)), 2) end
end

local function assign(_, name, value)
	if name ~= 'arg' then error(("assign to undeclared variable '%s'"):format(tostring(name)), 2) end
	rawset(meter.own.globals, name, value)
end

return function()
	local globals = meter.own.globals
	local metatable = getmetatable(globals) or {}
	metatable.__index, metatable.__newindex = read, assign
	setmetatable(globals, metatable)
	return true
end
