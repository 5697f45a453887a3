-- mw.title. Whatever depends on other pages is asked for only when it is read.
local use, import = ...
local meter, copier, setmetatable = import('meter'), import('copier'), import('base').uncounted.setmetatable
local ask, type = meter.ask, type
local read_title = meter.remembering(function(text) return 'title', text, 0 end)
local read_namespace = meter.remembering(function(name) return 'namespace_id', name end)

local title, methods, computed, metatable = {}, {}, {}, {}

local function from_fields(fields)
	local own = meter.own
	local object = setmetatable({}, own.title_metatable)
	own.title_fields[object] = fields
	return object
end

-- Takes a title as Python gives it.
local function from_answer(namespace, name, has_subpages, text, prefixed, fragment, interwiki, key)
	return namespace and from_fields{
		namespace = namespace, nsText = name, text = text, prefixedText = prefixed, fragment = fragment,
		interwiki = interwiki, hasSubpages = has_subpages, titleKey = key,
	}
end

local function namespace_id(method, namespace)
	if type(namespace) ~= 'string' and type(namespace) ~= 'number' then
		error(("bad namespace for '%s' (string or number expected, got %s)"):format(method, type(namespace)), 3)
	end
	return read_namespace(tostring(namespace))
		or error(("bad namespace for '%s' (unrecognized namespace '%s')"):format(method, namespace), 3)
end

local function make(namespace, text, fragment, interwiki)
	return from_answer(ask('make_title', namespace, text, fragment or '', interwiki or ''))
end

function title.new(text, namespace)
	if namespace == nil and type(text) == 'string' then return from_answer(read_title(text)) end
	-- Pages cannot be found by their ids.
	if type(text) == 'number' then return nil end
	if type(text) ~= 'string' then use('checks').checkTypeMulti('title.new', 1, text, { 'number', 'string' }) end
	return from_answer(ask('title', text, namespace == nil and 0 or namespace_id('title.new', namespace)))
end

function title.makeTitle(namespace, text, fragment, interwiki)
	use('checks').checkType('makeTitle', 2, text, 'string')
	return make(namespace_id('makeTitle', namespace), text, fragment and tostring(fragment), interwiki and tostring(interwiki))
end

-- Most modules want only the namespace, and what they give can then be kept for other pages.
local NAMING = { fragment = true, interwiki = true, prefixedText = true, text = true, titleKey = true }

function title.getCurrentTitle()
	local namespace, name, has_subpages = ask('current_namespace')
	local fields = { namespace = namespace, nsText = name, hasSubpages = has_subpages }
	meter.own.unnamed_titles[fields] = true
	return from_fields(fields)
end

local function named(fields)
	local unnamed = meter.own.unnamed_titles
	if unnamed[fields] then
		fields.text, fields.prefixedText, fields.fragment, fields.interwiki, fields.titleKey = select(4, ask('current_title'))
		unnamed[fields] = nil
	end
	return fields
end

function title.newBatch(texts, namespace)
	local batch = {}
	function batch:lookupExistence() return self end
	function batch:getTitles()
		local titles = {}
		for index, text in ipairs(texts) do titles[index] = use('title').new(text, namespace) end
		return titles
	end
	return batch
end

local function compare(a, b)
	for _, field in ipairs{ 'interwiki', 'namespace', 'text' } do
		if a[field] ~= b[field] then return a[field] < b[field] and -1 or 1 end
	end
	return 0
end

title.compare = compare
function title.equals(a, b) return compare(a, b) == 0 end

local function page_fact(name)
	return function(self) return ask('page', self.titleKey, name) end
end

for _, name in ipairs{ 'exists', 'id', 'isRedirect' } do computed[name] = page_fact(name) end
methods.getContent = page_fact('content')
computed.content = methods.getContent

function computed:redirectTarget() return from_answer(ask('page', self.titleKey, 'redirectTarget')) or false end
function computed:isExternal() return self.interwiki ~= '' end
function computed:isLocal() return true end
function computed:isSpecialPage() return self.namespace == -1 end
function computed:isTalkPage() return self.namespace > 0 and self.namespace % 2 == 1 end
function computed:canTalk() return self.namespace >= 0 and self.interwiki == '' end
function computed:isContentPage() return self.namespace == 0 end
function computed:isSubpage() return self.hasSubpages and self.text:find('/', 1, true) ~= nil end
function computed:rootText() return self.isSubpage and self.text:match('^/*[^/]*') or self.text end
function computed:baseText() return self.isSubpage and self.text:match('^(.+)/') or self.text end
function computed:subpageText() return self.isSubpage and self.text:match('^.*/(.*)') or self.text end
function computed:rootPageTitle() return make(self.namespace, self.rootText) end
function computed:basePageTitle() return make(self.namespace, self.baseText) end
function computed:subjectPageTitle() return self.isTalkPage and make(self.namespace - 1, self.text) or self end
function computed:subjectNsText() return self.subjectPageTitle.nsText end
function computed:talkNsText() return self.talkPageTitle and self.talkPageTitle.nsText end
function computed:protectionLevels() return self.exists and { edit = {}, move = {} } or { create = {} } end
function computed:cascadingProtection() return { restrictions = {}, sources = {} } end
function computed:categories() return {} end
function computed:pageLang() return use('language').getContentLanguage() end

function computed:talkPageTitle()
	return self.canTalk and (self.isTalkPage and self or make(self.namespace + 1, self.text)) or nil
end

-- Dumps hold no files.
function computed:file() return (self.namespace == 6 or self.namespace == -2) and { exists = false } or nil end
function computed:fileExists() return self.file and false end

function computed:contentModel()
	local suffix = self.text:match('%.(%l+)$')
	if self.namespace == 828 and not self.text:find('/doc$') then
		return suffix == 'json' and 'json' or suffix == 'css' and 'sanitized-css' or 'Scribunto'
	elseif self.namespace == 8 or self.namespace == 2 and self.isSubpage then
		return ({ css = 'css', js = 'javascript', json = 'json' })[suffix] or 'wikitext'
	end
	return self.namespace == 10 and suffix == 'css' and 'sanitized-css' or 'wikitext'
end

function methods:inNamespace(namespace) return self.namespace == namespace_id('inNamespace', namespace) end
function methods:subPageTitle(text) return make(self.namespace, self.text .. '/' .. text) end
function methods:partialUrl() return use('uri').encode(self.text, 'WIKI') end

function methods:inNamespaces(...)
	for _, namespace in ipairs{ ... } do
		if self:inNamespace(namespace) then return true end
	end
	return false
end

function methods:hasSubjectNamespace(namespace)
	local id = namespace_id('hasSubjectNamespace', namespace)
	return self.subjectPageTitle.namespace == (id < 0 and id or id - id % 2)
end

function methods:isSubpageOf(other)
	return self.interwiki == other.interwiki and self.namespace == other.namespace
		and self.text:sub(1, #other.text + 1) == other.text .. '/'
end

local function url(self, kind, query)
	return ask('url', kind, ':' .. self.fullText, type(query) == 'table' and use('uri').buildQueryString(query) or query)
end

function methods:localUrl(query) return url(self, 'local', query) end
function methods:canonicalUrl(query) return url(self, 'canonical', query) end

function methods:fullUrl(query, protocol)
	local full = url(self, 'full', query)
	if protocol == 'canonical' then return self:canonicalUrl(query) end
	return (protocol == 'http' or protocol == 'https') and full:gsub('^//', protocol .. '://') or full
end

function metatable:__index(key)
	local fields = meter.own.title_fields[self]
	if not fields then
		-- A copy made by mw.clone has the plain fields in itself.
		fields = {}
		meter.own.title_fields[self] = fields
	end
	local known = fields[key]
	if known ~= nil then return known end
	if key == 'fullText' then return self.prefixedText .. (self.fragment ~= '' and '#' .. self.fragment or '') end
	if NAMING[key] then return named(fields)[key] end
	if computed[key] then fields[key] = computed[key](self) end
	if fields[key] == nil then return methods[key] end
	return fields[key]
end

function metatable:__newindex(key, value)
	if key == 'fragment' then
		use('checks').checkTypeForIndex(key, value, 'string')
		named(meter.own.title_fields[self]).fragment = value:gsub('[%s_]+', ' '):gsub(' $', '')
	elseif computed[key] or self[key] ~= nil then
		error(("index '%s' is read only"):format(tostring(key)), 2)
	else
		rawset(self, key, value)
	end
end

function metatable:__pairs() return next, named(meter.own.title_fields[self] or self), nil end
function metatable:__tostring() return self.prefixedText end
function metatable.__eq(a, b) return compare(a, b) == 0 end
function metatable.__lt(a, b) return compare(a, b) < 0 end

local new_title, new_metatable = copier(title), copier(metatable)

return function()
	local own = meter.own
	own.title_metatable, own.title_fields, own.unnamed_titles = new_metatable(), {}, {}
	return new_title()
end
