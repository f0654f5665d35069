// Zig's own parser reads this file again and again. The argument is a number of further steps.
const std = @import("std");

noinline fn planted(steps: usize) void {
    var hash: usize = 1;
    for (0..steps) |i| {
        hash = hash *% 31 +% i;
        std.mem.doNotOptimizeAway(hash);
    }
}

pub fn main() !void {
    const allocator = std.heap.smp_allocator;
    for (0..1000) |_| {
        var tree = try std.zig.Ast.parse(allocator, @embedFile("work.zig"), .zig);
        tree.deinit(allocator);
    }
    planted(try std.fmt.parseInt(usize, std.mem.span(std.os.argv[1]), 10));
}
