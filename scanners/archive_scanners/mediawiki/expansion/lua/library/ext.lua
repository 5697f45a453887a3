-- mw.ext. No dump holds Commons' data, so it answers as missing.
local _, import = ...
local ask = import('meter').ask

return import('copier'){
	data = { get = function() return false end },
	ParserFunctions = { expr = function(text) return ask('expression', tostring(text)) end },
	TitleBlacklist = { test = function() return nil end },
}
