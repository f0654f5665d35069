-- Calls, arithmetic, tables, strings and coroutines. Prints the seconds that they took.
local function build(depth)
	if depth == 0 then return { value = 1 } end
	return { left = build(depth - 1), right = build(depth - 1) }
end

local function sum(tree)
	return tree.value or sum(tree.left) + sum(tree.right)
end

local function orbit(steps)
	local x, y, vx, vy = 1, 0, 0, 1
	for _ = 1, steps do
		local pull = 0.001 / math.sqrt(x * x + y * y) ^ 3
		vx, vy = vx - x * pull, vy - y * pull
		x, y = x + vx * 0.001, y + vy * 0.001
	end
	return x
end

local function roster(count)
	local names = {}
	for i = 1, count do names[i] = string.format("npc%d", i * 7919 % count) end
	table.sort(names, function(a, b) return a < b end)
	return table.concat(names, ",")
end

local function schedule(count)
	for _ = 1, count do
		local task = coroutine.wrap(function()
			for _ = 1, 10 do coroutine.yield(orbit(20)) end
		end)
		for _ = 1, 11 do task() end
	end
end

local began = os.clock()
for _ = 1, 300 do
	sum(build(12))
	orbit(50000)
	roster(2000)
	schedule(100)
end
print(os.clock() - began)
