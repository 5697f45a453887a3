-- mw.html. A builder has the fields that modules are known to read: tagName, nodes, attributes, styles and parent.
local use, import = ...
local meter, copier, raw = import('meter'), import('copier'), import('base').uncounted
local type, tostring, setmetatable, gsub, find = type, tostring, raw.setmetatable, string.gsub, raw.find

local VOID = ' area base br col command embed hr img input keygen link meta param source track wbr '
local ENTITIES = { ['<'] = '&lt;', ['>'] = '&gt;', ['&'] = '&amp;', ['"'] = '&quot;' }
local MARKER = '\127\'&quot;`UNIQ(%-%-[^\127]*)QINU`&quot;\'\127'

local methods = {}

-- Of a tag's name: whether it is 'void' or 'paired', or false if it is not valid.
local tag_kinds = meter.memo(function(name)
	return find(name, '^[0-9A-Za-z]+$') ~= nil and (find(VOID, ' ' .. name .. ' ', 1, true) and 'void' or 'paired')
end)
local is_attribute = meter.memo(function(name) return find(name, '^[A-Za-z_:][0-9A-Za-z_.:-]*$') ~= nil end)

-- Whether an anchored run of one class covers the value.
local function consists_of(value, run)
	local _, length = find(value, run)
	if length then meter.spent = meter.spent + length / 100 end
	return length
end

local function check(method, index, value, nil_allowed)
	local kind = type(value)
	if kind == 'string' or kind == 'number' or nil_allowed and value == nil then return end
	error(("bad argument #%d to '%s' (string or number expected, got %s)"):format(index, method, kind), 3)
end

local function escaped(value)
	if consists_of(value, '^[^<>&"]*$') then return value end
	local text, count = gsub(value, '[<>&"]', ENTITIES)
	return count > 1 and gsub(text, MARKER, '\127\'"`UNIQ%1QINU`"\'\127') or text
end

local function escaped_css(value)
	if consists_of(value, '^[ -9<-~]*$') then return value end
	return (use('ustring').gsub(value, '[^ -9<-~]', function(c) return ('\\%X '):format(use('ustring').codepoint(c)) end))
end

-- Sets, replaces or, for nil, removes an entry of a list of names and values.
local function put(list, name, value)
	for index = 1, #list do
		if list[index].name == name then
			if value == nil then table.remove(list, index) else list[index].val = value end
			return
		end
	end
	if value ~= nil then list[#list + 1] = { name = name, val = value } end
end

local function write(node, parts, count)
	local name = node.tagName
	if name then
		local start = '<' .. name
		for index = 1, #node.attributes do
			local attribute = node.attributes[index]
			start = start .. ' ' .. attribute.name .. '="' .. escaped(attribute.val) .. '"'
		end
		if node.styles[1] then
			local rules = {}
			for index = 1, #node.styles do
				local style = node.styles[index]
				rules[index] = type(style) == 'table' and escaped_css(style.name) .. ':' .. escaped_css(style.val) or style
			end
			start = start .. ' style="' .. escaped(table.concat(rules, ';')) .. '"'
		end
		count = count + 1
		parts[count] = start .. (node.selfClosing and ' />' or '>')
		if node.selfClosing then return count end
	end
	for index = 1, #node.nodes do
		local child = node.nodes[index]
		local kind = type(child)
		if kind == 'table' and raw.metatable_of(child) == meter.own.html_metatable then
			count = write(child, parts, count)
		else
			count = count + 1
			parts[count] = kind == 'string' and child or tostring(child)
		end
	end
	if not name then return count end
	parts[count + 1] = '</' .. name .. '>'
	return count + 1
end

local function rendered(node)
	local parts = {}
	write(node, parts, 0)
	return table.concat(parts)
end

local function create(name, options)
	if name == '' then name = nil end
	local kind = type(name) == 'string' and tag_kinds[name]
	if name ~= nil and not kind then error(("invalid tag name '%s'"):format(tostring(name)), 2) end
	return setmetatable({
		nodes = {}, attributes = {}, styles = {}, tagName = name,
		selfClosing = kind == 'void' or options and options.selfClosing or false, parent = options and options.parent,
	}, meter.own.html_metatable)
end

function methods:node(child)
	if child then self.nodes[#self.nodes + 1] = child end
	return self
end

function methods:wikitext(...)
	local nodes, texts = self.nodes, { ... }
	for index = 1, #texts do
		local text = texts[index]
		if text == nil then break end
		if type(text) ~= 'string' then check('wikitext', index, text) end
		nodes[#nodes + 1] = text
	end
	return self
end

function methods:newline()
	return self:wikitext('\n')
end

function methods:tag(name, options)
	local child = create(name, options)
	child.parent, self.nodes[#self.nodes + 1] = self, child
	return child
end

function methods:getAttr(name)
	for index = 1, #self.attributes do
		if self.attributes[index].name == name then return self.attributes[index].val end
	end
	return nil
end

function methods:attr(name, value)
	if type(name) == 'table' then
		for key, each in pairs(name) do self:attr(key, each) end
		return self
	end
	check('attr', 2, value, true)
	if name == 'style' then
		self.styles = { value }
	elseif type(name) == 'string' and is_attribute[name] then
		put(self.attributes, name, value)
	else
		error(("bad argument #1 to 'attr' (invalid attribute name '%s')"):format(tostring(name)), 2)
	end
	return self
end

function methods:addClass(class)
	if class == nil then return self end
	check('addClass', 1, class)
	local earlier = self:getAttr('class')
	put(self.attributes, 'class', earlier and earlier .. ' ' .. class or class)
	return self
end

function methods:css(name, value)
	if type(name) == 'table' then
		for key, each in pairs(name) do self:css(key, each) end
		return self
	end
	check('css', 1, name)
	check('css', 2, value, true)
	put(self.styles, name, value)
	return self
end

function methods:cssText(css)
	if type(css) ~= 'string' then
		check('cssText', 1, css, true)
		css = css and tostring(css)
	end
	self.styles[#self.styles + 1] = css
	return self
end

function methods:done()
	return self.parent or self
end

function methods:allDone()
	while self.parent do self = self.parent end
	return self
end

local new_metatable = copier{ __index = methods, __tostring = rendered }

return function()
	meter.own.html_metatable = new_metatable()
	return { create = create }
end
