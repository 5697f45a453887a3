-- mw.hash.
local _, import = ...
local ask, text_of = import('meter').ask, import('strings').searching.text_of

return import('copier'){
	hashValue = function(algorithm, value) return ask('hash', text_of('hashValue', 1, algorithm), text_of('hashValue', 2, value)) end,
	listAlgorithms = function() return ask('hash_names') end,
}
