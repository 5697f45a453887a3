-- os.time and os.date, in UTC and at the wiki's "now".
local _, import = ...
local meter, format_time, floor = import('meter'), import('base').uncounted.date, math.floor

local clock = {}

local function field(date, name, default)
	return floor(tonumber(date[name]) or default or error(("field '%s' missing in date table"):format(name), 0))
end

function clock.time(date)
	if date == nil then return meter.ask('now') end
	-- Years start in March here, so that a leap day comes last.
	local months = field(date, 'year') * 12 + field(date, 'month') - 3
	local year, month = floor(months / 12), months % 12
	local days = year * 365 + floor(year / 4) - floor(year / 100) + floor(year / 400) + floor((153 * month + 2) / 5)
	days = days + field(date, 'day') - 719469
	return ((days * 24 + field(date, 'hour', 12)) * 60 + field(date, 'min', 0)) * 60 + field(date, 'sec', 0)
end

function clock.date(format, time)
	format, time = string.gsub(format or '%c', '^!', ''), time or meter.ask('now')
	meter.spend(#format)
	-- These two would show the machine's time zone.
	format = format:gsub('%%(.)', { s = ('%d'):format(time), Z = 'UTC' })
	return format_time('!' .. format, time)
end

return import('copier')(clock)
