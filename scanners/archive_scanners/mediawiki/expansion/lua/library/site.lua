-- mw.site. A dump has no statistics, so every count is 0.
local use, import = ...
local meter, copier, setmetatable = import('meter'), import('copier'), import('base').uncounted.setmetatable
local describe_site, list_interwikis = meter.constant('site'), meter.constant('interwikis')
local namespace_id = meter.remembering(function(name) return 'namespace_id', name end)

local site = { currentVersion = '1.39.0', scriptPath = '/w', stylePath = '/w/skins' }
local LISTS = { contentNamespaces = true, namespaces = true, subjectNamespaces = true, talkNamespaces = true }

local function by_name(namespaces, name)
	if type(name) ~= 'string' or tonumber(name) then return nil end
	return rawget(namespaces, namespace_id(name) or false)
end

local function namespace_lists()
	local namespaces, subjects, talks, described = {}, {}, {}, describe_site().namespaces
	for index = 1, #described do
		local space = described[index]
		local id = space.id
		local is_talk = id > 0 and id % 2 == 1
		namespaces[id] = {
			id = id, name = space.name, canonicalName = space.canonicalName, displayName = id == 0 and '(Main)' or nil,
			hasSubpages = space.hasSubpages, isCapitalized = space.isCapitalized, hasGenderDistinction = id == 2 or id == 3,
			isContent = id == 0, isIncludable = true, isMovable = id >= 0, isSubject = not is_talk, isTalk = is_talk,
			aliases = space.aliases[1] and { unpack(space.aliases) } or {},
		}
		if is_talk then talks[id] = namespaces[id] else subjects[id] = namespaces[id] end
	end
	for id, space in next, namespaces do
		space.subject = namespaces[id < 0 and id or id - id % 2]
		if id >= 0 then
			space.talk = namespaces[id - id % 2 + 1]
			space.associated = space.isTalk and space.subject or space.talk
		end
	end
	return {
		contentNamespaces = { [0] = namespaces[0] }, subjectNamespaces = subjects, talkNamespaces = talks,
		namespaces = setmetatable(namespaces, { __index = by_name }),
	}
end

-- Most modules want only a name, so the lists of namespaces are made when one is read.
local function completed(own_site)
	local lists = namespace_lists()
	setmetatable(own_site, nil)
	for name in next, LISTS do
		if own_site[name] == nil then own_site[name] = lists[name] end
	end
	return own_site
end

local new_metatable = copier{
	__index = function(own_site, name) return LISTS[name] and completed(own_site)[name] end,
	__pairs = function(own_site) return next, completed(own_site), nil end,
}

local function zero() return 0 end

site.stats = {
	activeUsers = 0, admins = 0, articles = 0, edits = 0, files = 0, pages = 0, users = 0,
	pagesInNamespace = zero, usersInGroup = zero,
	pagesInCategory = function(name, which)
		use('checks').checkType('pagesInCategory', 1, name, 'string')
		return which == '*' and { all = 0, files = 0, pages = 0, subcats = 0 } or 0
	end,
}

function site.interwikiMap(filter)
	local map = {}
	if filter == '!local' then return map end
	for _, prefix in ipairs(list_interwikis()) do
		map[prefix] = {
			prefix = prefix, url = '//' .. prefix .. '.invalid/wiki/$1', isLocal = true, isProtocolRelative = true,
			isCurrentWiki = false, isExtraLanguageLink = false, isTranscludable = false,
		}
	end
	return map
end

local new_site = copier(site)

return function()
	local own_site, facts = new_site(), describe_site()
	own_site.server, own_site.siteName, own_site.wikiId = facts.server, facts.siteName, facts.wikiId
	return setmetatable(own_site, new_metatable())
end
