-- The world of one #invoke. It is made anew for each, so no state passes from call to call. The parts of `mw` are
-- chunks in ../library that run when a call first uses them, which gives each call its own copies.
local import, python = ...
local meter, base, strings = import('meter'), import('base'), import('strings').library
local ask, error, setfenv, setmetatable, type = meter.ask, error, setfenv, setmetatable, type
local tostring = base.globals.tostring

local UNITS_PER_CALL, UNITS_PER_PART = 40, 5
local MW_PARTS = {
	ext = 'absent', hash = 'hash', html = 'html', language = 'language', message = 'message', site = 'site',
	text = 'text', title = 'title', uri = 'uri', ustring = 'ustring', wikibase = 'absent',
}
local BUILT_IN = { bit32 = 'bit32', libraryUtil = 'checks', strict = 'strict', ustring = 'ustring' }
local STANDARD = { _G = true, debug = true, math = true, mw = true, os = true, package = true, string = true, table = true }

-- A function that copies the table. One constructor is several times as fast as a loop.
local function copier(original, extra)
	local names, fields = {}, {}
	for name in pairs(original) do names[#names + 1] = name end
	table.sort(names)
	for index, name in ipairs(names) do fields[index] = ('%s = t.%s'):format(name, name) end
	for name in extra:gmatch('%S+') do fields[#fields + 1] = name .. ' = false' end
	return loadstring('local t = ... return function() return {' .. table.concat(fields, ',') .. '} end')(original)
end

local new_globals = copier(base.globals, '_G debug math mw os package require string table')
local new_string, new_table = copier(strings, 'ulower uupper'), copier(base.table, '')
local new_math = copier(base.math, 'random randomseed')

-- The parts are written against the counted library too, in a copy that no module can change.
local part_globals = new_globals()
part_globals.string, part_globals.table, part_globals.math = strings, base.table, base.math

local parts = meter.memo(function(name)
	local source = python('library', name)
	return setfenv(assert(loadstring(source, '=mw.' .. name)), part_globals)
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

local function add_random(maths)
	local state = 1
	function maths.randomseed(seed)
		seed = tonumber(seed) or 0
		state = seed - seed == 0 and math.floor(math.abs(seed)) % 2147483646 + 1 or 1
	end
	function maths.random(low, high)
		state = (state * 48271 % 2147483647) * 48271 % 2147483647
		local share = (state - 1) / 2147483646
		if not low then return share end
		if not high then low, high = 1, low end
		low, high = math.floor(low), math.floor(high)
		if low > high then error("bad argument to 'random' (interval is empty)", 2) end
		return low + math.floor(share * (high - low + 1))
	end
end

local function add_require(globals, use)
	local loaded, loading = {}, {}
	local package = { loaded = loaded, preload = {} }
	local function from_preload(name) return package.preload[name] end
	local function from_wiki(name)
		if BUILT_IN[name] then return function() return use(BUILT_IN[name]) end end
		if STANDARD[name] then return function() return rawget(globals, name) end end
		if name:sub(1, 3) == 'mw.' and MW_PARTS[name:sub(4)] then return function() return globals.mw[name:sub(4)] end end
		local chunk, cost = ask('module', name)
		if not chunk then return nil end
		meter.spend(cost)
		return function() return run_chunk(chunk, globals, name) end
	end
	package.loaders = { from_preload, from_wiki }
	function package.seeall(module)
		local metatable = getmetatable(module) or {}
		metatable.__index = globals
		setmetatable(module, metatable)
	end
	function globals.require(name)
		if type(name) ~= 'string' then use('checks').checkType('require', 1, name, 'string') end
		if loaded[name] then return loaded[name] end
		if loading[name] then error(("loop or previous error loading module '%s'"):format(name), 2) end
		for _, loader in ipairs(package.loaders) do
			local open = loader(name)
			if type(open) == 'function' then
				loading[name] = true
				local value = open(name)
				if value == nil then value = loaded[name] end
				loading[name], loaded[name] = nil, value == nil or value
				return loaded[name]
			end
		end
		error(("module '%s' not found"):format(name), 2)
	end
	globals.package = package
end

local function nothing() end

local function new_mw(use)
	return setmetatable({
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
	}, { __index = function(mw, name)
		local part = MW_PARTS[name]
		if not part then return nil end
		mw[name] = part == 'absent' and use(part)[name] or use(part)
		return mw[name]
	end })
end

local function new_environment()
	local globals, used = new_globals(), {}
	local function use(name)
		local part = used[name]
		if not part then
			meter.spend(UNITS_PER_PART)
			part = parts[name](use, import, globals)
			used[name] = part
		end
		return part
	end
	meter.spend(UNITS_PER_CALL)
	globals._G, globals.string, globals.table, globals.math = globals, new_string(), new_table(), new_math()
	globals.string.ulower = function(text) return use('ustring').lower(text) end
	globals.string.uupper = function(text) return use('ustring').upper(text) end
	globals.debug = { traceback = function(message) return (message and tostring(message) .. '\n' or '') .. 'stack traceback:' end }
	globals.os = {
		clock = function() return meter.spent / 1e6 end,
		date = function(format, time) return use('clock').date(format, time) end,
		difftime = os.difftime,
		time = function(date) return use('clock').time(date) end,
	}
	globals.mw = new_mw(use)
	add_random(globals.math)
	add_require(globals, use)
	return globals, use
end

local function joined(...)
	local values = { ... }
	if #values == 1 and type(values[1]) == 'string' then return values[1] end
	local texts = {}
	for index, value in ipairs(values) do texts[index] = tostring(value) end
	return base.table.concat(texts)
end

local function invoke(chunk, name)
	local globals, use = new_environment()
	local exports = run_chunk(chunk, globals)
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
	if debug.getmetatable(value) then error('data for mw.loadData contains a table with a metatable', 0) end
	seen[value] = true
	for key, item in next, value do
		if NOT_PLAIN[type(key)] then error('data for mw.loadData contains a ' .. type(key) .. ' as a key', 0) end
		if NOT_PLAIN[type(item)] then check_data(item, seen) end
	end
end

local function evaluate(chunk, name)
	local data = run_chunk(chunk, (new_environment()), name)
	if type(data) ~= 'table' then error(('%s returned %s, table expected'):format(name, type(data)), 0) end
	check_data(data, {})
	return data
end

local function decode(text)
	local _, use = new_environment()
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
	invoke = function(chunk, name) return meter.run(invoke, chunk, name) end,
	evaluate = function(chunk, name) return meter.run(evaluate, chunk, name) end,
	decode = function(text) return meter.run(decode, text) end,
}
