-- Frame objects. Python knows a frame by its number within the call. This part's value is the current frame.
local _, import = ...
local ask = import('meter').ask
local type, tostring, pairs = type, tostring, pairs

local CURRENT, PARENT = 0, 1

local function text_of(value, method)
	local kind = type(value)
	if kind == 'boolean' then return value and '1' or '' end
	if kind ~= 'string' and kind ~= 'number' then error(('%s: invalid type %s for an argument'):format(method, kind), 0) end
	return tostring(value)
end

-- Names and values in turn, as one list.
local function flattened(arguments, method)
	if arguments ~= nil and type(arguments) ~= 'table' then error(method .. ': args must be a table', 0) end
	local list = {}
	for key, value in pairs(arguments or {}) do
		if type(key) ~= 'string' and type(key) ~= 'number' then error(method .. ': arg keys must be strings or numbers', 0) end
		list[#list + 1] = tostring(key)
		list[#list + 1] = text_of(value, method)
	end
	return list
end

local function new_arguments(id)
	local known, ready, all = {}, nil, nil
	local function value_of(_, key)
		local value = known[key]
		if value == nil and key ~= nil then
			if ready == nil then ready = ask('ready_arguments', id) or false end
			local name = type(key) == 'string' and key or tostring(key)
			value = not ready or ready[name]
			if value == true then value = ask('argument', id, name) end
			known[key] = value or false
		end
		return value or nil
	end
	local function next_item(_, index)
		local value = value_of(nil, index + 1)
		if value then return index + 1, value end
	end
	local function each_pair()
		if not all then
			local list = ask('arguments', id)
			all = {}
			for index = 1, #list, 2 do all[list[index]], known[list[index]] = list[index + 1], list[index + 1] end
		end
		return function(_, key) return next(all, key) end, nil, nil
	end
	return setmetatable({}, { __index = value_of, __pairs = each_pair, __ipairs = function() return next_item, nil, 0 end })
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

local function new_frame(id, get_parent)
	local frame = { args = new_arguments(id) }
	local arguments = frame.args
	local function check(self, method)
		if self ~= frame then error(('frame:%s: invalid frame object. Call it with a colon'):format(method), 3) end
	end

	function frame:getParent()
		check(self, 'getParent')
		return get_parent()
	end

	function frame:getTitle()
		check(self, 'getTitle')
		return ask('frame_title', id)
	end

	function frame:preprocess(options)
		check(self, 'preprocess')
		return ask('preprocess', id, tostring(option(options, 'text')))
	end

	function frame:expandTemplate(options)
		check(self, 'expandTemplate')
		if type(options) ~= 'table' then error('frame:expandTemplate: the first parameter must be a table', 2) end
		if options.title == nil then error('frame:expandTemplate: a title is required', 2) end
		return ask('expand_template', id, title_text(options.title), flattened(options.args, 'frame:expandTemplate'))
	end

	function frame:callParserFunction(name, given, ...)
		check(self, 'callParserFunction')
		if type(name) == 'table' then
			name, given = name.name, name.args
			if type(given) ~= 'table' then given = { given } end
		elseif type(given) ~= 'table' then
			given = { given, ... }
		end
		if type(name) ~= 'string' and type(name) ~= 'number' then
			error('frame:callParserFunction: a function name is required', 2)
		end
		return ask('call_function', id, tostring(name), flattened(given, 'frame:callParserFunction'))
	end

	function frame:extensionTag(name, content, attributes)
		check(self, 'extensionTag')
		if type(name) == 'table' then name, content, attributes = name.name, name.content, name.args end
		if type(name) ~= 'string' and type(name) ~= 'number' then error('frame:extensionTag: a tag name is required', 2) end
		if type(attributes) == 'string' or type(attributes) == 'number' then attributes = { attributes } end
		local list = flattened(attributes, 'frame:extensionTag')
		-- The content goes before any other unnamed argument.
		list[#list + 1] = '-1'
		list[#list + 1] = text_of(content or '', 'frame:extensionTag')
		return ask('call_function', id, '#tag:' .. name, list)
	end

	function frame:newChild(options)
		check(self, 'newChild')
		if type(options) ~= 'table' then error('frame:newChild: the first parameter must be a table', 2) end
		local title = options.title ~= nil and tostring(options.title)
		return new_frame(ask('child', id, title, flattened(options.args, 'frame:newChild')), function() return frame end)
	end

	function frame:getArgument(options)
		check(self, 'getArgument')
		return lazy(function() return arguments[option(options, 'name')] end)
	end

	function frame:newParserValue(options)
		check(self, 'newParserValue')
		return lazy(function() return frame:preprocess(options) end)
	end

	function frame:newTemplateParserValue(options)
		check(self, 'newTemplateParserValue')
		return lazy(function() return frame:expandTemplate(options) end)
	end

	function frame:argumentPairs()
		check(self, 'argumentPairs')
		return pairs(arguments)
	end

	return frame
end

local parent
return new_frame(CURRENT, function()
	parent = parent or ask('has_parent') and new_frame(PARENT, function() return nil end) or nil
	return parent
end)
