-- Frame objects. Python knows a frame by its number within the call. A call's copy of this part is its current frame.
local _, import = ...
local meter, raw, numerals = import('meter'), import('base').uncounted, import('base').numerals
local ask, next, type, tostring, pairs = meter.ask, next, type, tostring, pairs

local CURRENT, PARENT, MOST_SPREAD = 0, 1, 1000
local EMPTY = {}

local function text_of(value, method)
	local kind = type(value)
	if kind == 'boolean' then return value and '1' or '' end
	if kind ~= 'string' and kind ~= 'number' then error(('%s: invalid type %s for an argument'):format(method, kind), 0) end
	return tostring(value)
end

-- Names and values in turn, as one list.
local function flattened(arguments, method)
	if arguments ~= nil and type(arguments) ~= 'table' then error(method .. ': args must be a table', 0) end
	local list, count = {}, 0
	for key, value in pairs(arguments or EMPTY) do
		local name = numerals[key] or type(key) == 'string' and key or type(key) == 'number' and tostring(key)
		if not name then error(method .. ': arg keys must be strings or numbers', 0) end
		list[count + 1] = name
		list[count + 2], count = type(value) == 'string' and value or text_of(value, method), count + 2
	end
	return list
end

-- Single values reach Python faster than a list does, but Lua passes only so many.
local function spread(list)
	if #list > MOST_SPREAD then return list end
	return raw.unpack(list)
end

local function nothing() return nil end
local function no_items() return nothing, nil, 0 end
local function no_pairs() return nothing, nil, nil end

-- The metatable of a frame's `args`.
local function arguments_of(id)
	-- In `known`, true stands for a value that must be asked for. Once `is_listed`, it has the name of each argument.
	local known, is_listed, all = {}, nil, nil
	local function look_up(key)
		local value = all and all[key]
		if value or key == nil then return value end
		if is_listed == nil then
			local ready = ask('ready_arguments', id)
			known, is_listed = ready or known, ready ~= nil
		end
		local name = numerals[key] or tostring(key)
		value = known[name]
		if value == true or value == nil and not is_listed then
			value = ask('argument', id, name) or false
			known[name] = value
		end
		return value or nil
	end
	local function value_of(_, key)
		local value = known[key]
		if value == nil and is_listed and type(key) == 'string' then return nil end
		if value and value ~= true then return value end
		return look_up(key)
	end
	local function next_item(_, index)
		local value = look_up(index + 1)
		if value then return index + 1, value end
	end
	local function each_pair()
		all = all or ask('arguments', id)
		return function(_, key) return next(all, key) end, nil, nil
	end
	return { __index = value_of, __pairs = each_pair, __ipairs = function() return next_item, nil, 0 end }
end

local function lazy(compute)
	local value
	return { expand = function()
		value = value or compute()
		return value
	end }
end

local function option(options, name)
	if type(options) == 'table' then return options[name] end
	return options
end

local function title_text(title)
	if type(title) == 'table' and title.namespace == 0 then return ':' .. tostring(title) end
	return tostring(title)
end

local methods, new_object = { args = false }, nil

local function new_frame(id, parent, is_empty)
	local frame = new_object()
	local reader = is_empty and { __index = nothing, __pairs = no_pairs, __ipairs = no_items } or arguments_of(id)
	frame.args = raw.setmetatable({}, reader)
	meter.own.frames[frame] = { id = id, parent = parent, arguments = frame.args }
	return frame
end

local function state_of(frame, method)
	return meter.own.frames[frame] or error(('frame:%s: invalid frame object. Call it with a colon'):format(method), 3)
end

function methods:getParent()
	local state = state_of(self, 'getParent')
	if state.id == CURRENT and meter.own.has_parent then state.parent = state.parent or new_frame(PARENT) end
	return state.parent
end

function methods:getTitle()
	local id = state_of(self, 'getTitle').id
	return ask('frame_title', id)
end

function methods:preprocess(options)
	local id = state_of(self, 'preprocess').id
	return ask('preprocess', id, tostring(option(options, 'text')))
end

function methods:expandTemplate(options)
	local id = state_of(self, 'expandTemplate').id
	if type(options) ~= 'table' then error('frame:expandTemplate: the first parameter must be a table', 2) end
	if options.title == nil then error('frame:expandTemplate: a title is required', 2) end
	return ask('expand_template', id, title_text(options.title), spread(flattened(options.args, 'frame:expandTemplate')))
end

function methods:callParserFunction(name, given, ...)
	local id = state_of(self, 'callParserFunction').id
	if type(name) == 'table' then
		name, given = name.name, name.args
		if type(given) ~= 'table' then given = { given } end
	elseif type(given) ~= 'table' then
		given = { given, ... }
	end
	if type(name) ~= 'string' and type(name) ~= 'number' then
		error('frame:callParserFunction: a function name is required', 2)
	end
	return ask('call_function', id, tostring(name), spread(flattened(given, 'frame:callParserFunction')))
end

function methods:extensionTag(name, content, attributes)
	local id = state_of(self, 'extensionTag').id
	if type(name) == 'table' then name, content, attributes = name.name, name.content, name.args end
	if type(name) ~= 'string' and type(name) ~= 'number' then error('frame:extensionTag: a tag name is required', 2) end
	if type(attributes) == 'string' or type(attributes) == 'number' then attributes = { attributes } end
	local list = flattened(attributes, 'frame:extensionTag')
	-- The content goes before any other unnamed argument.
	list[#list + 1] = '-1'
	list[#list + 1] = text_of(content or '', 'frame:extensionTag')
	return ask('call_function', id, '#tag:' .. name, spread(list))
end

function methods:newChild(options)
	local id = state_of(self, 'newChild').id
	if type(options) ~= 'table' then error('frame:newChild: the first parameter must be a table', 2) end
	local title = options.title ~= nil and tostring(options.title)
	return new_frame(ask('child', id, title, spread(flattened(options.args, 'frame:newChild'))), self)
end

function methods:getArgument(options)
	local arguments = state_of(self, 'getArgument').arguments
	return lazy(function() return arguments[option(options, 'name')] end)
end

function methods:newParserValue(options)
	state_of(self, 'newParserValue')
	return lazy(function() return self:preprocess(options) end)
end

function methods:newTemplateParserValue(options)
	state_of(self, 'newTemplateParserValue')
	return lazy(function() return self:expandTemplate(options) end)
end

function methods:argumentPairs()
	local arguments = state_of(self, 'argumentPairs').arguments
	return pairs(arguments)
end

new_object = import('copier')(methods)

return function()
	meter.own.frames = {}
	return new_frame(CURRENT, nil, not meter.own.has_arguments)
end
