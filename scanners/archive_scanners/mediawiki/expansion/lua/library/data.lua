-- mw.loadData and mw.loadJsonData. The data is shared by all calls, so each sees it through views of its own:
-- even rawset and table.insert then change nothing that lasts.
local use, import = ...
local meter = import('meter')
local next, type, setmetatable = next, type, import('base').uncounted.setmetatable

local EMPTY = {}

local function refuse()
	error('table from mw.loadData is read-only', 2)
end

local function next_item(view, index)
	local value = view[index + 1]
	if value ~= nil then return index + 1, value end
end

-- These functions run very often, so each call has its own, with its views in upvalues.
return function()
	local behind, views, loaded, metatable = {}, {}, { loadData = {}, loadJsonData = {} }, nil

	local function new_view(data)
		local view = setmetatable({}, metatable)
		views[data], behind[view] = view, data
		return view
	end

	local function read(view, key)
		local value = (behind[view] or EMPTY)[key]
		return value and (views[value] or type(value) == 'table' and new_view(value) or value)
	end

	local function next_pair(view, previous)
		local key, value = next(behind[view] or EMPTY, previous)
		return key, value and (views[value] or type(value) == 'table' and new_view(value) or value)
	end

	local function next_element(view, index)
		local value = behind[view][index + 1]
		if value ~= nil then return index + 1, views[value] or type(value) == 'table' and new_view(value) or value end
	end

	metatable = {
		mw_loadData = true, __index = read, __newindex = refuse,
		-- A module's own deep copy has this metatable, and its entries in itself.
		__pairs = function(view) return behind[view] and next_pair or next, view, nil end,
		__ipairs = function(view) return behind[view] and next(view) == nil and next_element or next_item, view, 0 end,
	}

	return function(how, name)
		if not loaded[how][name] then
			if type(name) ~= 'string' then use('checks').checkType(how, 1, name, 'string') end
			local outcome, cost, value = meter.ask('data', name, how == 'loadJsonData')
			meter.spend(cost)
			if outcome == 'error' then error(value, 0) end
			if outcome ~= 'done' then meter.stop(outcome) end
			loaded[how][name] = views[value] or new_view(value)
		end
		return loaded[how][name]
	end
end
