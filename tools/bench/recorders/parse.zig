//! Parses and formats each Zig file in a folder, as `zig fmt` does, and prints
//! the seconds that it took. With a second argument, logs its allocations to that file.
const std = @import("std");
const profpipe = @import("profpipe.zig");

pub fn main() !void {
    var args = std.process.args();
    _ = args.skip();
    const folder = args.next().?;
    var timer = try std.time.Timer.start();
    if (args.next()) |path| {
        var log: profpipe.AllocationLog = .init(std.heap.smp_allocator, path);
        defer log.deinit();
        try formatAll(log.allocator(), folder);
    } else try formatAll(std.heap.smp_allocator, folder);
    var stdout = std.fs.File.stdout().writerStreaming(&.{});
    try stdout.interface.print("{d}\n", .{@as(f64, @floatFromInt(timer.read())) / std.time.ns_per_s});
}

fn formatAll(allocator: std.mem.Allocator, folder: []const u8) !void {
    var dir = try std.fs.cwd().openDir(folder, .{ .iterate = true });
    defer dir.close();
    var walker = try dir.walk(allocator);
    defer walker.deinit();
    while (try walker.next()) |entry| {
        if (entry.kind != .file or !std.mem.endsWith(u8, entry.basename, ".zig")) continue;
        const source = try dir.readFileAllocOptions(allocator, entry.path, 1 << 30, null, .of(u8), 0);
        defer allocator.free(source);
        var tree = try std.zig.Ast.parse(allocator, source, .zig);
        defer tree.deinit(allocator);
        if (tree.errors.len == 0) allocator.free(try tree.renderAlloc(allocator));
    }
}
