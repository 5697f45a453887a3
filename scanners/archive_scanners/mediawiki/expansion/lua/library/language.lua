-- mw.language.
local use, import = ...
local meter, copier, setmetatable = import('meter'), import('copier'), import('base').uncounted.setmetatable
local ask, content_code, codes_and_names = meter.ask, meter.constant('content_language'), meter.constant('language_names')

local language = {}

local function checked(method, value, expected)
	if type(value) == 'number' and expected == 'string' then return tostring(value) end
	if type(value) ~= expected then use('checks').checkType(method, 1, value, expected) end
	return value
end

local function listed(first, ...)
	return type(first) == 'table' and first or { first, ... }
end

function language.fetchLanguageName(code, in_language)
	return ask('language_name', checked('fetchLanguageName', code, 'string'), in_language)
end

function language.fetchLanguageNames()
	local list, names = codes_and_names(), {}
	for index = 1, #list, 2 do names[list[index]] = list[index + 1] end
	return names
end

function language.getFallbacksFor(code) return ask('fallbacks', checked('getFallbacksFor', code, 'string')) end
function language.isKnownLanguageTag(code) return use('language').isValidBuiltInCode(code) and ask('language_name', code) ~= '' end
function language.isValidBuiltInCode(code) return checked('isValidBuiltInCode', code, 'string'):find('^[a-z0-9-][a-z0-9-]+$') ~= nil end
function language.isValidCode(code) return checked('isValidCode', code, 'string'):find('^[^%c:/\\&<>\'"%[%]{|}#]*$') ~= nil end
language.isSupportedLanguage = language.isKnownLanguageTag

local methods = {}

function methods:getCode() return self.code end
function methods:toBcp47Code() return self.code end
function methods:getFallbackLanguages() return ask('fallbacks', self.code) end
function methods:isRTL() return ask('is_rtl', self.code) end
function methods:getDir() return self:isRTL() and 'rtl' or 'ltr' end

local function leftward(self, opposite) return self:isRTL() ~= (opposite and true or false) end

function methods:getDirMark(opposite) return leftward(self, opposite) and '\226\128\143' or '\226\128\142' end
function methods:getDirMarkEntity(opposite) return leftward(self, opposite) and '&rlm;' or '&lrm;' end

function methods:getArrow(direction)
	direction = direction or 'forwards'
	if direction == 'forwards' or direction == 'backwards' then
		direction = leftward(self, direction == 'backwards') and 'left' or 'right'
	end
	return ({ left = '←', right = '→', up = '↑', down = '↓' })[direction]
end

for name, request in pairs{ lc = 'lower', uc = 'upper', lcfirst = 'lower_first', ucfirst = 'upper_first', caseFold = 'upper' } do
	methods[name] = function(self, text) return ask('change_case', self.code, request, checked(name, text, 'string')) end
end

function methods:formatNum(number, options)
	number = checked('formatNum', tonumber(number) or number, 'number')
	if number - number ~= 0 then error("bad argument #1 to 'formatNum' (not finite)", 2) end
	return ask('format_number', self.code, number, not (options and options.noCommafy))
end

function methods:parseFormattedNumber(text)
	if type(text) ~= 'string' and type(text) ~= 'number' then return nil end
	return tonumber(ask('parse_number', self.code, tostring(text)))
end

function methods:formatDate(format, time)
	return ask('format_date', self.code, checked('formatDate', format, 'string'), time == nil and '' or checked('formatDate', time, 'string'))
end

function methods:formatDuration(seconds, units)
	return ask('format_duration', self.code, checked('formatDuration', seconds, 'number'), units or {})
end

function methods:getDurationIntervals(seconds, units)
	return ask('duration_intervals', checked('getDurationIntervals', seconds, 'number'), units or {})
end

function methods:convertPlural(number, ...)
	local forms = {}
	for index, form in ipairs(listed(...)) do forms[index] = tostring(form) end
	return ask('plural', self.code, checked('convertPlural', tonumber(number) or number, 'number'), forms)
end

function methods:convertGrammar(word, case)
	return ask('grammar', self.code, checked('convertGrammar', word, 'string'), checked('convertGrammar', case, 'string'))
end

function methods:grammar(case, word) return self:convertGrammar(word, case) end

function methods:gender(who, ...)
	local forms = listed(...)
	return forms[who == 'male' and 1 or who == 'female' and 2 or 3] or forms[1] or ''
end

methods.plural = methods.convertPlural

function language.new(code)
	return setmetatable({ code = checked('mw.language.new', code, 'string') }, meter.own.language_metatable)
end

function language.getContentLanguage()
	local own = meter.own
	own.content_code = own.content_code or content_code()
	return setmetatable({ code = own.content_code }, own.language_metatable)
end

local new_language, new_metatable = copier(language), copier{ __index = methods }

return function()
	meter.own.language_metatable = new_metatable()
	return new_language()
end
