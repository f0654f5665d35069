-- Builds and drops tables of strings. The argument is a number of further steps.
local function planted(steps)
	local hash = 1
	for i = 1, steps do
		hash = (hash * 31 + i) % 65536
	end
	return hash
end

local kept = {}
for round = 1, 100 do
	local rows = {}
	for i = 1, 1000 do
		rows[i] = { id = i, name = "row" .. i }
	end
	kept[round % 20 + 1] = rows
end
planted(tonumber((...)))
