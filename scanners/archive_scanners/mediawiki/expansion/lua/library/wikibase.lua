-- mw.wikibase. No dump holds Wikidata, so it answers as for a page with no item.
local _, import = ...
local describe_site = import('meter').constant('site')

local function nothing() return nil end
local function no() return false end
local function none() return {} end

local wikibase = {
	entityExists = no, getAllStatements = none, getBadges = none, getBestStatements = none,
	getGlobalSiteId = function() return describe_site().wikiId end,
	isValidEntityId = function(id) return type(id) == 'string' and id:find('^[QPL][1-9]%d*$') ~= nil end,
	orderProperties = function(ids) return ids end,
}
for name in ([[
	description getDescription getDescriptionByLang getDescriptionWithLang getEntity getEntityIdForCurrentPage
	getEntityIdForTitle getEntityObject getEntityUrl getLabel getLabelByLang getLabelWithLang getPropertyOrder
	getReferencedEntityId getSitelink label resolvePropertyId sitelink
]]):gmatch('%S+') do wikibase[name] = nothing end
for _, name in ipairs{ 'formatValue', 'formatValues', 'renderSnak', 'renderSnaks' } do
	wikibase[name] = function() return '' end
end

return import('copier')(wikibase)
