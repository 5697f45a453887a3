-- Counts the work of modules, and stops those that pass a limit. A unit is about a microsecond.
--
-- Every running job has a coroutine of its own, since Lua counts instructions per coroutine. For the same reason, whatever
-- depends on a cache or on the collector runs in another coroutine, and so never moves a job's count.
local _, python, request, limits = ...
local create, resume, wrap, yield = coroutine.create, coroutine.resume, coroutine.wrap, coroutine.yield
local sethook = debug.sethook
local error, pcall, type, unpack = error, pcall, type, unpack
local find, heap_kb, wall_second = string.find, gcinfo, os.time

local INSTRUCTIONS_PER_TICK, UNITS_PER_TICK, TICKS_PER_AUDIT = 1000, 15, 64
local UNITS_PER_REQUEST, MEMO_ENTRIES, LONGEST_REMEMBERED = 6, 4000, 200
local MAX_UNITS, MAX_CALLBACKS = limits.units, limits.callbacks
local MAX_KB, CACHE_KB, CROWDED_KB = limits.memory / 1024, limits.cache / 1024, limits.crowded / 1024

-- `fault` is set once the running job must end. No pcall can then catch the error.
-- `byte_plans` and `character_plans` hold the patterns that it has paid for, and `own` all else that is its own.
local meter = { spent = 0, callbacks = 0, fault = false, byte_plans = {}, character_plans = {}, own = {} }

local function stop(fault)
	meter.fault = meter.fault or fault
	error(meter.fault, 0)
end
meter.stop = stop

local function spend(units)
	local spent = meter.spent + units
	meter.spent = spent
	if spent > MAX_UNITS then stop('time') end
end
meter.spend = spend

-- For work whose size is known beforehand.
function meter.reserve(bytes)
	if bytes > limits.memory then stop('memory') end
	spend(bytes / 200)
end

-- Each callback of C's gsub holds a large buffer on the C stack, and Lua's own limit starts anew in a nested job.
function meter.enter_callback()
	meter.callbacks = meter.callbacks + 1
	if meter.callbacks > MAX_CALLBACKS then stop('depth') end
end

local memos = {}

local function empty(memo)
	for key in next, memo do memo[key] = nil end
end

-- A table that fills itself with compute(key). A miss takes none of the reader's instructions.
function meter.memo(compute)
	local memo, entries = {}, 0
	memos[#memos + 1] = memo
	return setmetatable(memo, { __index = wrap(function(_, key)
		while true do
			local value = compute(key)
			if entries == MEMO_ENTRIES then
				empty(memo)
				entries = 0
			end
			memo[key], entries = value, entries + 1
			_, key = yield(value)
		end
	end) })
end

-- Caches are dropped before the verdict, so that it rests on what the running jobs hold.
local function holds_too_much()
	if heap_kb() <= MAX_KB then return false end
	collectgarbage()
	if heap_kb() <= CACHE_KB then return false end
	python('forget')
	for _, memo in ipairs(memos) do empty(memo) end
	collectgarbage()
	return heap_kb() > MAX_KB
end

local ticks, second = 0, nil

local function audit()
	if meter.spent > MAX_UNITS then return 'time' end
	if wall_second() ~= second then
		second = wall_second()
		if python('is_stalled', meter.spent) ~= false then return 'time' end
	end
	ticks = ticks + 1
	if ticks % TICKS_PER_AUDIT ~= 0 then return false end
	if holds_too_much() then return 'memory' end
	return python('bill', meter.spent) == nil and 'host'
end

local tick = wrap(function()
	while true do
		meter.spent = meter.spent + UNITS_PER_TICK
		yield(meter.fault or audit())
	end
end)

local function hook()
	local fault = tick()
	if fault then stop(fault) end
end

local function answer(ok, units, ...)
	if ok == nil then stop('host') end
	local spent = meter.spent + UNITS_PER_REQUEST + units
	meter.spent = spent
	if spent > MAX_UNITS then stop('time') end
	if ok then return ... end
	error((...), 0)
end

-- Asks Python, which answers with plain values only. It must find room for them: a failed allocation would jump
-- out of the middle of its code.
function meter.ask(...)
	if heap_kb() > CROWDED_KB then stop('memory') end
	return answer(request(...))
end

local function packed(...)
	return { count = select('#', ...), ... }
end

-- Gives a function that asks question(text), for requests whose answer follows from the text and reads no page.
-- An answer that is remembered costs the same, and its tables are shared by all calls.
function meter.remembering(question)
	local answers = meter.memo(function(text)
		if heap_kb() > CROWDED_KB then
			meter.fault = 'memory'
			return nil
		end
		local given = packed(request(question(text)))
		return given[1] ~= nil and given or nil
	end)
	return function(text)
		if #text > LONGEST_REMEMBERED then return meter.ask(question(text)) end
		local given = answers[text] or stop('host')
		return answer(unpack(given, 1, given.count))
	end
end

-- The same for a request without arguments.
function meter.constant(name)
	local recall = meter.remembering(function() return name end)
	return function() return recall('') end
end

-- A full stack or heap may strike inside the sandbox's own code, so neither is for a module to handle.
-- Nor is an exception of Python, such as that of Ctrl-C.
local function note_exhaustion(message)
	if type(message) == 'userdata' then meter.fault = 'host' end
	if meter.fault or type(message) ~= 'string' then return end
	if message == 'not enough memory' then
		meter.fault = 'memory'
	elseif find(string.sub(message, -200), 'stack overflow', 1, true) then
		meter.fault = 'depth'
	end
end

local function caught(callbacks, ok, ...)
	if not ok then
		meter.callbacks = callbacks
		note_exhaustion((...))
		if meter.fault then stop() end
	end
	return ok, ...
end

function meter.pcall(...)
	return caught(meter.callbacks, pcall(...))
end

-- A table that Python holds points to the coroutine in which it crossed over, and lupa would crash if that were
-- collected. So there is one coroutine for each depth of jobs, which lasts as long as the runtime.
local workers, ended, depth = {}, {}, 0

local function counted(body, ...)
	sethook(hook, '', INSTRUCTIONS_PER_TICK)
	local value = body(...)
	sethook()
	return value
end

local function work(...)
	return work(yield(pcall(counted, ...)))
end

local function run_in_worker(...)
	depth = depth + 1
	local worker = workers[depth] or create(work)
	local lives, ok, value = resume(worker, ...)
	sethook(worker)
	workers[depth], depth = lives and worker, depth - 1
	if lives then return ok, value end
	ended[#ended + 1] = worker
	return false, ok
end

-- Runs a job. Returns its outcome ('done', 'error' or a fault), its cost, and its value or message.
function meter.run(body, ...)
	local spent, callbacks, outer_ticks = meter.spent, meter.callbacks, ticks
	local byte_plans, character_plans, own = meter.byte_plans, meter.character_plans, meter.own
	meter.spent, ticks, meter.byte_plans, meter.character_plans = 0, 0, {}, {}
	local ok, value = run_in_worker(body, ...)
	if not ok then
		note_exhaustion(value)
		value = (type(value) == 'string' or type(value) == 'number') and string.sub(value, 1, 500) or 'unknown error'
	end
	local cost = meter.spent
	local outcome = meter.fault or cost > MAX_UNITS and 'time' or ok and 'done' or 'error'
	meter.spent, meter.callbacks, meter.fault, ticks = spent, callbacks, false, outer_ticks
	meter.byte_plans, meter.character_plans, meter.own = byte_plans, character_plans, own
	holds_too_much()
	return outcome, cost, value
end

return meter
