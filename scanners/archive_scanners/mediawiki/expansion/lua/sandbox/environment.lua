-- The world of one #invoke. Its tables are made anew for each, so no state passes from call to call. Functions are
-- shared, since no module can change one, and they keep what belongs to the running call in `meter.own`.
--
-- The parts of `mw` are chunks in ../library. Each runs once, and returns the function that makes a call's own copy.
local import, python = ...
local meter, base, copier, strings = import('meter'), import('base'), import('copier'), import('strings').library
local ask, spend, tostring, metatable_of = meter.ask, meter.spend, base.globals.tostring, debug.getmetatable
local error, getfenv, next, pcall, setfenv, setmetatable, type = error, getfenv, next, pcall, setfenv, setmetatable, type

local UNITS_PER_CALL, UNITS_PER_PART = 40, 5
local MW_PARTS = {
	ext = true, hash = true, html = true, language = true, message = true, site = true, text = true, title = true,
	uri = true, ustring = true, wikibase = true,
}
local BUILT_IN = { bit32 = 'bit32', libraryUtil = 'checks', strict = 'strict', ustring = 'ustring' }
local STANDARD = { _G = true, debug = true, math = true, mw = true, os = true, package = true, string = true, table = true }
local IN_MW = {}
for name in pairs(MW_PARTS) do IN_MW['mw.' .. name] = name end

local function extended(original, additions)
	for name, value in pairs(original) do additions[name] = value end
	return additions
end

-- The parts are written against the counted library too, in a copy that no module can change.
local part_globals = extended(base.globals, { string = strings, table = base.table, math = base.math })
local makers

local function use(name)
	local used = meter.own.used
	local part = used[name]
	if not part then
		spend(UNITS_PER_PART)
		part = makers[name]()
		used[name] = part
	end
	return part
end

-- A part runs only once even if caches are dropped, since the memos that it makes are never freed.
local loaded_parts = {}
makers = meter.memo(function(name)
	if not loaded_parts[name] then
		local chunk = assert(loadstring(python('library', name), '=mw.' .. name))
		loaded_parts[name] = setfenv(chunk, part_globals)(use, import)
	end
	return loaded_parts[name]
end)

-- Calls a compiled module in an environment. The chunk is shared, and may be running in an outer call.
local function run_chunk(chunk, globals, name)
	local outer = getfenv(chunk)
	setfenv(chunk, globals)
	local ok, value = pcall(chunk, name)
	setfenv(chunk, outer)
	if not ok then error(value, 0) end
	return value
end

local function randomseed(seed)
	seed = tonumber(seed) or 0
	meter.own.random = seed - seed == 0 and math.floor(math.abs(seed)) % 2147483646 + 1 or 1
end

local function random(low, high)
	local state = (meter.own.random * 48271 % 2147483647) * 48271 % 2147483647
	meter.own.random = state
	local share = (state - 1) / 2147483646
	if not low then return share end
	if not high then low, high = 1, low end
	low, high = math.floor(low), math.floor(high)
	if low > high then error("bad argument to 'random' (interval is empty)", 2) end
	return low + math.floor(share * (high - low + 1))
end

local function from_preload(name)
	return meter.own.package.preload[name]
end

local function from_wiki(name)
	if type(name) ~= 'string' then return nil end
	local globals = meter.own.globals
	if BUILT_IN[name] then return function() return use(BUILT_IN[name]) end end
	if STANDARD[name] then return function() return rawget(globals, name) end end
	if IN_MW[name] then return function() return globals.mw[IN_MW[name]] end end
	local chunk, cost = ask('module', name)
	if not chunk then return nil end
	spend(cost)
	return function() return run_chunk(chunk, globals, name) end
end

local function seeall(module)
	local metatable = getmetatable(module) or {}
	metatable.__index = meter.own.globals
	setmetatable(module, metatable)
end

local function require(name)
	if type(name) ~= 'string' then use('checks').checkType('require', 1, name, 'string') end
	local own = meter.own
	local loaded, loading = own.loaded, own.loading
	if loaded[name] then return loaded[name] end
	if loading[name] then error(("loop or previous error loading module '%s'"):format(name), 2) end
	for _, loader in ipairs(own.package.loaders) do
		local open = loader(name)
		if open and type(open) == 'function' then
			loading[name] = true
			local value = open(name)
			if value == nil then value = loaded[name] end
			loading[name], loaded[name] = nil, value == nil or value
			return loaded[name]
		end
	end
	error(("module '%s' not found"):format(name), 2)
end

local function nothing() end

local new_globals = copier(extended(base.globals, {
	_G = false,
	require = require,
	table = base.table,
	math = extended(base.math, { random = random, randomseed = randomseed }),
	package = { loaded = {}, preload = {}, loaders = { from_preload, from_wiki }, seeall = seeall },
	debug = { traceback = function(message) return (message and tostring(message) .. '\n' or '') .. 'stack traceback:' end },
	string = extended(strings, {
		ulower = function(text) return use('ustring').lower(text) end,
		uupper = function(text) return use('ustring').upper(text) end,
	}),
	os = {
		clock = function() return meter.spent / 1e6 end,
		date = function(format, time) return use('clock').date(format, time) end,
		difftime = os.difftime,
		time = function(date) return use('clock').time(date) end,
	},
	mw = {
		addWarning = nothing, incrementExpensiveFunctionCount = nothing, log = nothing, logObject = nothing,
		allToString = function(...) return use('values').allToString(...) end,
		clone = function(value) return use('values').clone(value) end,
		dumpObject = function(value) return use('values').dumpObject(value) end,
		getContentLanguage = function() return use('language').getContentLanguage() end,
		getCurrentFrame = function() return use('frames') end,
		getLanguage = function(code) return use('language').new(code) end,
		isSubsting = function() return false end,
		loadData = function(name) return use('data')('loadData', name) end,
		loadJsonData = function(name) return use('data')('loadJsonData', name) end,
	},
}))

local function add_part(mw, name)
	if not MW_PARTS[name] then return nil end
	mw[name] = use(name)
	return mw[name]
end

-- Gives the globals of the job that starts. Only the frame of an #invoke has a parent, and may have arguments.
local function new_environment(has_parent, has_arguments)
	spend(UNITS_PER_CALL)
	local globals = new_globals()
	globals._G = globals
	setmetatable(globals.mw, { __index = add_part })
	meter.own = {
		globals = globals, package = globals.package, loaded = globals.package.loaded, loading = {}, used = {}, random = 1,
		has_parent = has_parent, has_arguments = has_arguments,
	}
	return globals
end

local function joined(...)
	local values = { ... }
	if #values == 1 and type(values[1]) == 'string' then return values[1] end
	local texts = {}
	for index, value in ipairs(values) do texts[index] = tostring(value) end
	return base.table.concat(texts)
end

local function invoke(chunk, name, has_arguments)
	local exports = run_chunk(chunk, new_environment(true, has_arguments))
	if type(exports) ~= 'table' then error(('the module returned a %s value, not a table'):format(type(exports)), 0) end
	local exported = exports[name]
	if type(exported) ~= 'function' then error(('the function "%s" does not exist'):format(name), 0) end
	return joined(exported(use('frames')))
end

local NOT_PLAIN = { table = true, ['function'] = true }

local function check_data(value, seen)
	local kind = type(value)
	if kind == 'function' then error("data for mw.loadData contains unsupported data type 'function'", 0) end
	if kind ~= 'table' or seen[value] then return end
	if metatable_of(value) then error('data for mw.loadData contains a table with a metatable', 0) end
	seen[value] = true
	local position = 1
	for key, item in next, value do
		if key == position then
			position = position + 1
		elseif NOT_PLAIN[type(key)] then
			error('data for mw.loadData contains a ' .. type(key) .. ' as a key', 0)
		end
		if item ~= true and NOT_PLAIN[type(item)] then check_data(item, seen) end
	end
end

local function evaluate(chunk, name)
	local data = run_chunk(chunk, new_environment(), name)
	if type(data) ~= 'table' then error(('%s returned %s, table expected'):format(name, type(data)), 0) end
	check_data(data, {})
	return data
end

local function decode(text)
	new_environment()
	local data = use('json').decode(text, 0)
	if type(data) ~= 'table' then error('the JSON page holds no object or array', 0) end
	return data
end

local NOWHERE = {}

-- What Python calls.
return {
	compile = function(source, name)
		-- Lua would take it for bytecode, which it runs unchecked.
		if source:byte() == 27 then return nil, name .. ':1: unexpected symbol' end
		local chunk, message = loadstring(source, '=' .. name)
		return chunk and setfenv(chunk, NOWHERE), message
	end,
	invoke = function(...) return meter.run(invoke, ...) end,
	evaluate = function(chunk, name) return meter.run(evaluate, chunk, name) end,
	decode = function(text) return meter.run(decode, text) end,
}
