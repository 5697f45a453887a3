-- libraryUtil: checks of arguments.
local _, import = ...
local checks, type = {}, type

function checks.checkType(name, index, value, expected, nil_allowed)
	if type(value) == expected or value == nil and nil_allowed then return end
	error(("bad argument #%d to '%s' (%s expected, got %s)"):format(index, name, expected, type(value)), 3)
end

function checks.checkTypeMulti(name, index, value, expected)
	for _, kind in ipairs(expected) do
		if type(value) == kind then return end
	end
	local count = #expected
	local kinds = count > 1 and table.concat(expected, ', ', 1, count - 1) .. ' or ' .. expected[count] or expected[1]
	error(("bad argument #%d to '%s' (%s expected, got %s)"):format(index, name, kinds, type(value)), 3)
end

function checks.checkTypeForIndex(key, value, expected)
	if type(value) == expected then return end
	error(("value for index '%s' must be %s, %s given"):format(key, expected, type(value)), 3)
end

function checks.checkTypeForNamedArg(name, argument, value, expected, nil_allowed)
	if type(value) == expected or value == nil and nil_allowed then return end
	error(("bad named argument %s to '%s' (%s expected, got %s)"):format(argument, name, expected, type(value)), 3)
end

function checks.makeCheckSelfFunction(library, variable, object, description)
	return function(self, method)
		if self == object then return end
		error(('%s: invalid %s. Write %s:%s(), with a colon'):format(library, description, variable, method), 3)
	end
end

return import('copier')(checks)
