//! Logs every allocation and free, with its size and stack, for profpipe. It is written for Zig 0.15,
//! has no dependencies, and may be copied into your project (MIT licence).
//!
//!     var log: @import("profpipe.zig").AllocationLog = .init(gpa, "app.proflog");
//!     defer log.deinit();
//!     const allocator = log.allocator();
//!
//! Run the program, and then `profpipe app.proflog`.

const builtin = @import("builtin");
// Everything here needs `std`, so this error takes the place of those about what it no longer has.
const std = if (builtin.zig_version.major == 0 and builtin.zig_version.minor == 15)
    @import("std")
else if (builtin.zig_version.major == 0 and builtin.zig_version.minor < 15)
    @compileError("Zig " ++ builtin.zig_version_string ++ " is too old for profpipe.zig, which needs Zig 0.15")
else
    @compileError("Zig " ++ builtin.zig_version_string ++ " is too new for profpipe.zig, which needs Zig 0.15");
const Alignment = std.mem.Alignment;
const Allocator = std.mem.Allocator;
const Dwarf = std.debug.Dwarf;

/// An allocator that passes every call on to another, and logs it. Any thread may use it, if the
/// other allocator allows that. A failure to log is reported, and never fails an allocation.
pub const AllocationLog = struct {
    child: Allocator,
    /// Guards the recorder, and so puts the events of all threads in one order.
    mutex: std.Thread.Mutex = .{},
    recorder: ?*Recorder,

    /// Creates or replaces the file at `path`.
    pub fn init(child: Allocator, path: []const u8) AllocationLog {
        const recorder = Recorder.create(path) catch |err| failed: {
            std.log.warn("profpipe: cannot write {s}: {t}", .{ path, err });
            break :failed null;
        };
        return .{ .child = child, .recorder = recorder };
    }

    /// Ends the log. What has not been freed by now remains in it. Later calls are only passed on.
    pub fn deinit(log: *AllocationLog) void {
        log.mutex.lock();
        const recorder = log.recorder;
        log.recorder = null;
        log.mutex.unlock();
        (recorder orelse return).finish() catch |err| {
            std.log.warn("profpipe: the log stops early: {t}", .{err});
        };
    }

    /// `log` must not move while the result is in use.
    pub fn allocator(log: *AllocationLog) Allocator {
        return .{ .ptr = log, .vtable = &.{ .alloc = alloc, .resize = resize, .remap = remap, .free = free } };
    }

    // An address may go to another thread as soon as the child has it back, and its free must be
    // logged before that thread's allocation. So `free` logs first, and `remap` holds the lock.

    noinline fn alloc(context: *anyopaque, len: usize, alignment: Alignment, ret_addr: usize) ?[*]u8 {
        const log: *AllocationLog = @ptrCast(@alignCast(context));
        const ptr = log.child.rawAlloc(len, alignment, ret_addr) orelse return null;
        log.mutex.lock();
        defer log.mutex.unlock();
        if (log.recorder) |recorder| recorder.record(Recorder.allocate, .{ ptr[0..len], @returnAddress() });
        return ptr;
    }

    noinline fn resize(context: *anyopaque, memory: []u8, alignment: Alignment, len: usize, ret_addr: usize) bool {
        const log: *AllocationLog = @ptrCast(@alignCast(context));
        if (!log.child.rawResize(memory, alignment, len, ret_addr)) return false;
        log.mutex.lock();
        defer log.mutex.unlock();
        if (log.recorder) |recorder| recorder.record(Recorder.resize, .{ memory, memory.ptr[0..len], @returnAddress() });
        return true;
    }

    noinline fn remap(context: *anyopaque, memory: []u8, alignment: Alignment, len: usize, ret_addr: usize) ?[*]u8 {
        const log: *AllocationLog = @ptrCast(@alignCast(context));
        log.mutex.lock();
        defer log.mutex.unlock();
        const ptr = log.child.rawRemap(memory, alignment, len, ret_addr) orelse return null;
        if (log.recorder) |recorder| recorder.record(Recorder.resize, .{ memory, ptr[0..len], @returnAddress() });
        return ptr;
    }

    fn free(context: *anyopaque, memory: []u8, alignment: Alignment, ret_addr: usize) void {
        const log: *AllocationLog = @ptrCast(@alignCast(context));
        log.mutex.lock();
        if (log.recorder) |recorder| recorder.record(Recorder.free, .{memory.ptr});
        log.mutex.unlock();
        log.child.rawFree(memory, alignment, ret_addr);
    }
};

/// The log's own memory comes straight from the system, so that the program's allocator sees none of it.
const pages = std.heap.page_allocator;

/// Knows the live blocks, so that a free is logged with the stack and thread of its allocation.
const Recorder = struct {
    out: LogFile,
    stacks: Stacks,
    /// The last part of each block.
    live: std.AutoHashMapUnmanaged([*]u8, Part) = .empty,
    earlier_parts: std.heap.MemoryPool(Part) = .init(pages),
    /// Threads are numbered as they appear, which varies less from run to run than their ids do.
    threads: std.AutoHashMapUnmanaged(std.Thread.Id, u32) = .empty,
    /// How many blocks each has allocated, by its number less one.
    made: std.ArrayList(u64) = .empty,
    clock: Clock = .{},
    /// What stopped the recording.
    failure: ?anyerror = null,

    /// The bytes of a block that one stack and thread asked for: its first size, or what it grew by.
    const Part = struct {
        stack: u32,
        thread: u32,
        len: usize,
        /// The thread's count of blocks at the time.
        born: u64,
        previous: ?*Part = null,
    };

    fn create(path: []const u8) !*Recorder {
        const recorder = try pages.create(Recorder);
        errdefer pages.destroy(recorder);
        recorder.* = .{ .out = try .create(path), .stacks = .{} };
        recorder.begin() catch |err| {
            recorder.failure = err;
        };
        return recorder;
    }

    fn begin(recorder: *Recorder) !void {
        try recorder.out.line("profpipe-log 2 exact", .{});
        try recorder.clock.start(&recorder.out);
        _ = try recorder.thread();
        try recorder.out.flush();
    }

    fn record(recorder: *Recorder, comptime event: anytype, args: anytype) void {
        if (recorder.failure != null) return;
        recorder.tryRecord(event, args) catch |err| {
            recorder.failure = err;
        };
    }

    fn tryRecord(recorder: *Recorder, comptime event: anytype, args: anytype) !void {
        const frames_before = recorder.stacks.frame_count;
        const now = try recorder.clock.tick(&recorder.out);
        try @call(.auto, event, .{recorder} ++ args);
        if (recorder.stacks.frame_count == frames_before) return;
        // If the program hangs or is killed, each place that allocated is in the file.
        try recorder.out.flush();
        recorder.clock.leaveOutSince(now);
    }

    fn allocate(recorder: *Recorder, memory: []u8, caller: usize) !void {
        try recorder.add(memory.ptr, try recorder.newPart(memory.len, caller));
    }

    /// Only the difference is allocated or freed, and the block stays one object.
    fn resize(recorder: *Recorder, old: []u8, new: []u8, caller: usize) !void {
        const entry = recorder.live.fetchRemove(old.ptr) orelse {
            // Of memory from before the log began, only the growth is in it.
            if (new.len > old.len) try recorder.add(new.ptr, try recorder.newPart(new.len - old.len, caller));
            return;
        };
        var last = entry.value;
        if (new.len > old.len) {
            try recorder.grow(&last, try recorder.newPart(new.len - old.len, caller));
        } else {
            try recorder.shrink(&last, old.len - new.len);
        }
        try recorder.keep(new.ptr, last);
    }

    fn free(recorder: *Recorder, ptr: [*]u8) !void {
        // Memory from before the log began is not in it, and neither is its free.
        if (recorder.live.fetchRemove(ptr)) |entry| try recorder.release(entry.value);
    }

    fn newPart(recorder: *Recorder, len: usize, caller: usize) !Part {
        const stack = try recorder.stacks.current(&recorder.out, caller);
        const number = try recorder.thread();
        const born = recorder.made.items[number - 1];
        return .{ .stack = stack, .thread = number, .len = len, .born = born };
    }

    fn add(recorder: *Recorder, ptr: [*]u8, first: Part) !void {
        var part = first;
        part.born += 1;
        recorder.made.items[part.thread - 1] = part.born;
        try recorder.keep(ptr, part);
        try recorder.write('a', part, part.len, 1);
    }

    fn keep(recorder: *Recorder, ptr: [*]u8, last: Part) !void {
        // An arena that was reset gives out an address again without a free.
        if (try recorder.live.fetchPut(pages, ptr, last)) |old| try recorder.release(old.value);
    }

    fn grow(recorder: *Recorder, last: *Part, growth: Part) !void {
        try recorder.write('a', growth, growth.len, 0);
        if (growth.stack == last.stack and growth.thread == last.thread) {
            last.len += growth.len;
            return;
        }
        const previous = try recorder.earlier_parts.create();
        previous.* = last.*;
        last.* = growth;
        last.previous = previous;
    }

    /// Takes bytes from the end of a block, and so from its latest parts.
    fn shrink(recorder: *Recorder, last: *Part, len: usize) !void {
        var left = len;
        while (left > 0 and last.len > 0) {
            const freed = @min(left, last.len);
            try recorder.write('d', last.*, freed, 0);
            left -= freed;
            last.len -= freed;
            if (last.len == 0) _ = recorder.dropPart(last);
        }
    }

    fn release(recorder: *Recorder, last: Part) !void {
        var part = last;
        while (true) {
            try recorder.write('d', part, part.len, @intFromBool(part.previous == null));
            if (!recorder.dropPart(&part)) return;
        }
    }

    /// Replaces a part with the one before it, if there is one.
    fn dropPart(recorder: *Recorder, part: *Part) bool {
        const previous = part.previous orelse return false;
        part.* = previous.*;
        recorder.earlier_parts.destroy(previous);
        return true;
    }

    fn write(recorder: *Recorder, comptime tag: u8, part: Part, len: usize, count: u1) !void {
        const fields = .{ part.stack, part.thread, len, count };
        if (tag == 'a') return recorder.out.line("a {d} {d} {d} {d}", fields);
        const age = recorder.made.items[part.thread - 1] - part.born;
        try recorder.out.line("d {d} {d} {d} {d} {d}", fields ++ .{age});
    }

    /// The calling thread's number, which is also that of its labels.
    fn thread(recorder: *Recorder) !u32 {
        const entry = try recorder.threads.getOrPut(pages, std.Thread.getCurrentId());
        if (!entry.found_existing) {
            entry.value_ptr.* = recorder.threads.count();
            try recorder.made.append(pages, 0);
            try recorder.out.line("l {{\"thread\":{d}}}", .{entry.value_ptr.*});
        }
        return entry.value_ptr.*;
    }

    fn finish(recorder: *Recorder) !void {
        defer {
            recorder.out.close();
            recorder.stacks.deinit();
            recorder.live.deinit(pages);
            recorder.earlier_parts.deinit();
            recorder.threads.deinit(pages);
            recorder.made.deinit(pages);
            pages.destroy(recorder);
        }
        recorder.end() catch |err| {
            recorder.out.endEarly(err) catch {};
            return err;
        };
    }

    fn end(recorder: *Recorder) !void {
        if (recorder.failure) |err| return err;
        try recorder.stacks.warn(&recorder.out);
        try recorder.out.end();
    }
};

/// Writes the time before events, ever more rarely as the log grows.
const Clock = struct {
    /// Null where the system has no clock.
    timer: ?std.time.Timer = null,
    /// The time that went to reading debug info, which is not the program's.
    left_out: u64 = 0,
    written: u64 = 0,

    fn start(clock: *Clock, out: *LogFile) !void {
        clock.timer = std.time.Timer.start() catch return;
        try out.line("k 0", .{});
    }

    fn read(clock: *Clock) u64 {
        return if (clock.timer) |*timer| timer.read() - clock.left_out else 0;
    }

    fn tick(clock: *Clock, out: *LogFile) !u64 {
        const now = clock.read();
        const gap = std.math.clamp(now / 500, 10 * std.time.ns_per_us, std.time.ns_per_ms);
        if (now - clock.written < gap) return now;
        clock.written = now;
        try out.line("k {d}", .{now});
        return now;
    }

    fn leaveOutSince(clock: *Clock, time: u64) void {
        clock.left_out += clock.read() - time;
    }
};

/// Buffers and counts lines. The format is in profpipe's docs/reference/interchange.md.
const LogFile = struct {
    file: std.fs.File,
    buffer: std.Io.Writer.Allocating = .init(pages),
    lines: u64 = 0,
    /// What is known to be in the file.
    saved: struct { lines: u64 = 0, bytes: u64 = 0 } = .{},

    fn create(path: []const u8) !LogFile {
        return .{ .file = try std.fs.cwd().createFile(path, .{}) };
    }

    fn close(out: *LogFile) void {
        out.buffer.deinit();
        out.file.close();
    }

    fn line(out: *LogFile, comptime format: []const u8, args: anytype) !void {
        out.buffer.writer.print(format ++ "\n", args) catch return error.OutOfMemory;
        out.lines += 1;
        if (out.buffer.writer.end >= 64 * 1024) try out.flush();
    }

    fn flush(out: *LogFile) !void {
        const text = out.buffer.written();
        try out.file.writeAll(text);
        out.saved = .{ .lines = out.lines, .bytes = out.saved.bytes + text.len };
        out.buffer.clearRetainingCapacity();
    }

    fn end(out: *LogFile) !void {
        try out.line("end {d}", .{out.lines + 1});
        try out.flush();
    }

    /// Goes back to the last whole line. If even this fails, the log has no end and reads as cut short.
    fn endEarly(out: *LogFile, reason: anyerror) !void {
        if (out.saved.lines == 0) return;
        out.buffer.clearRetainingCapacity();
        out.lines = out.saved.lines;
        try out.file.setEndPos(out.saved.bytes);
        try out.file.seekTo(out.saved.bytes);
        try out.line("w \"the log stops early, because writing it failed: {t}\"", .{reason});
        try out.end();
    }
};

/// Numbers stacks, and writes each frame and stack when it is first seen.
const Stacks = struct {
    symbols: Symbols = .{},
    /// By return address.
    sites: std.AutoHashMapUnmanaged(usize, Site) = .empty,
    /// From a stack and a return address to the stack that they make.
    children: std.AutoHashMapUnmanaged([2]usize, u32) = .empty,
    frame_count: u32 = 0,
    stack_count: u32 = 0,
    has_names: bool = false,
    all: u64 = 0,
    cut: u64 = 0,
    addresses: [max_depth]usize = undefined,
    /// The previous stack, outermost first. The next one mostly begins as it does, and needs no look-ups there.
    previous: [max_depth]struct { address: usize, stack: u32 } = undefined,
    previous_len: usize = 0,

    const max_depth = 4096;
    /// The standard library crashes as it looks for the debug info of such a program.
    const needs_llvm = builtin.position_independent_executable and !builtin.link_libc and
        builtin.zig_backend != .stage2_llvm;

    /// The frames at one address: a function and those that were inlined into it.
    const Site = struct { first_frame: u32, frames: u32, is_entry: bool };

    fn deinit(stacks: *Stacks) void {
        stacks.symbols.deinit();
        stacks.sites.deinit(pages);
        stacks.children.deinit(pages);
    }

    /// The calling thread's stack, down to the return address `caller`.
    fn current(stacks: *Stacks, out: *LogFile, caller: usize) !u32 {
        stacks.all += 1;
        if (builtin.strip_debug_info or needs_llvm) return 0;
        const addresses = walk(&stacks.addresses, caller);
        // What lies beyond the entry is the C library's, or no frame at all.
        var depth = addresses.len;
        while (depth > 0 and !(try stacks.site(out, addresses[depth - 1])).is_entry) depth -= 1;
        if (depth == 0) {
            stacks.cut += 1;
            depth = addresses.len;
        }

        var stack: u32 = 0;
        for (stacks.previous[0..depth], 0..) |*step, i| {
            const address = addresses[depth - 1 - i];
            if (i >= stacks.previous_len or step.address != address) {
                step.* = .{ .address = address, .stack = try stacks.push(out, stack, address) };
                stacks.previous_len = i + 1;
            }
            stack = step.stack;
        }
        return stack;
    }

    fn push(stacks: *Stacks, out: *LogFile, parent: u32, address: usize) !u32 {
        if (stacks.children.get(.{ parent, address })) |known| return known;
        const at = try stacks.site(out, address);
        var stack = parent;
        for (0..at.frames) |i| {
            try out.line("n {d} {d}", .{ stack, at.first_frame + i });
            stacks.stack_count = try std.math.add(u32, stacks.stack_count, 1);
            stack = stacks.stack_count;
        }
        try stacks.children.put(pages, .{ parent, address }, stack);
        return stack;
    }

    fn site(stacks: *Stacks, out: *LogFile, address: usize) !Site {
        if (stacks.sites.get(address)) |known| return known;
        var at: Site = .{ .first_frame = stacks.frame_count + 1, .frames = 0, .is_entry = false };
        // A return address is that of the instruction after the call, which may be on another line.
        for (try stacks.symbols.framesAt(address -| 1)) |frame| {
            try out.line("f {f}", .{frame});
            at.frames += 1;
            at.is_entry = at.is_entry or frame.isEntry();
            stacks.has_names = stacks.has_names or frame.name.len > 0;
        }
        stacks.frame_count += at.frames;
        try stacks.sites.put(pages, address, at);
        return at;
    }

    fn warn(stacks: *const Stacks, out: *LogFile) !void {
        if (stacks.all > 0 and !stacks.has_names) {
            const advice = if (needs_llvm) "LLVM (-fllvm)" else "debug info (-fno-strip)";
            try out.line("w \"the allocations have no stacks. Build with {s}.\"", .{advice});
        } else if (stacks.cut > 0) {
            try out.line(
                "w \"{d} of {d} stacks stop short of main or the start of their thread. They are over " ++
                    "{d} calls deep, or pass through code without frame pointers (-fno-omit-frame-pointer).\"",
                .{ stacks.cut, stacks.all, max_depth },
            );
        }
    }
};

/// The return addresses from `first` outwards.
noinline fn walk(buffer: []usize, first: usize) []usize {
    if (builtin.os.tag != .linux or (builtin.cpu.arch != .x86_64 and builtin.cpu.arch != .aarch64)) {
        var trace: std.builtin.StackTrace = .{ .instruction_addresses = buffer, .index = 0 };
        std.debug.captureStackTrace(first, &trace);
        return buffer[0..trace.index];
    }
    if (builtin.omit_frame_pointer) {
        buffer[0] = first;
        return buffer[0..1];
    }
    // C code may keep anything in the frame pointer's register, so memory is checked before it is read.
    // The standard library makes two system calls for each frame; this makes one for each page.
    var accessor: std.debug.MemoryAccessor = .init;
    defer accessor.deinit();
    var fp = @frameAddress();
    var readable_to = fp | (std.heap.page_size_min - 1);
    var len: usize = 0;
    while (len < buffer.len) {
        if (fp +| @sizeOf(usize) > readable_to) {
            _ = accessor.load([2]usize, fp) orelse break;
            readable_to = (fp + @sizeOf(usize)) | (std.heap.page_size_min - 1);
        }
        const caller_fp, const address = @as(*const [2]usize, @ptrFromInt(fp)).*;
        if (len > 0 or address == first) {
            buffer[len] = address;
            len += 1;
        }
        if (caller_fp <= fp or caller_fp % @alignOf(usize) != 0) break;
        fp = caller_fp;
    }
    return buffer[0..len];
}

/// A place in the source, spelled and classed as profpipe does those of Zig's leak reports.
const Frame = struct {
    name: []const u8 = "",
    file: []const u8 = "",
    /// Where the function is defined.
    function_line: u64 = 0,
    line: u64 = 0,
    inlined: bool = false,

    const entries = [_][]const u8{ "std/start.zig", "std/Thread.zig", "compiler/test_runner.zig" };
    const allocators = [_][]const u8{ "std/mem/Allocator.zig", "std/heap.zig", "std/heap/" };
    const libraries = [_][]const u8{ "/lib/zig/", "/lib/compiler_rt/", "/zig/p/", "/zig-pkg/" };

    /// True for the code that starts a program, a test or a thread.
    fn isEntry(frame: Frame) bool {
        return std.mem.eql(u8, frame.name, "main") or frame.isIn(&entries);
    }

    pub fn format(frame: Frame, writer: *std.Io.Writer) std.Io.Writer.Error!void {
        var is_library = frame.pathInStd() != null;
        for (libraries) |folder| is_library = is_library or std.mem.indexOf(u8, frame.file, folder) != null;
        var flags: u8 = 0;
        if (frame.isIn(&entries) or frame.isIn(&allocators)) flags += 1;
        if (frame.inlined) flags += 2;
        if (is_library) flags += 4;
        try writer.print("{d} {d} {d} ", .{ frame.function_line, frame.line, flags });
        try std.json.Stringify.encodeJsonString(frame.genericName(), .{}, writer);
        try writer.writeByte(' ');
        try std.json.Stringify.encodeJsonString(frame.pathInStd() orelse frame.file, .{}, writer);
    }

    /// `dupe__anon_5562` is an instance of `dupe`, with a number that changes from build to build.
    fn genericName(frame: Frame) []const u8 {
        const stem = std.mem.trimEnd(u8, frame.name, "0123456789");
        return if (std.mem.endsWith(u8, stem, "__anon_")) stem[0 .. stem.len - "__anon_".len] else frame.name;
    }

    /// `/opt/zig/lib/std/fmt.zig` is `std/fmt.zig`, wherever Zig is installed.
    fn pathInStd(frame: Frame) ?[]const u8 {
        inline for (.{ "/lib/zig/", "/lib/" }) |lib| inline for (.{ "std/", "compiler/" }) |folder| {
            if (std.mem.indexOf(u8, frame.file, lib ++ folder)) |at| return frame.file[at + lib.len ..];
        };
        return null;
    }

    fn isIn(frame: Frame, prefixes: []const []const u8) bool {
        const path = frame.pathInStd() orelse return false;
        for (prefixes) |prefix| if (std.mem.startsWith(u8, path, prefix)) return true;
        return false;
    }
};

/// Turns addresses into frames, from the program's own debug info.
const Symbols = struct {
    arena: std.heap.ArenaAllocator = .init(pages),
    /// Not the standard library's shared one, which a panic on another thread would use too.
    info: ?std.debug.SelfInfo = null,
    inlines: std.AutoHashMapUnmanaged(*Dwarf, ?Inlines) = .empty,

    fn deinit(symbols: *Symbols) void {
        if (symbols.info) |*info| info.deinit();
        symbols.arena.deinit();
    }

    /// Outermost first.
    fn framesAt(symbols: *Symbols, address: usize) ![]Frame {
        const arena = symbols.arena.allocator();
        const frames = symbols.lookUp(address) catch |err| unknown: {
            if (err == error.OutOfMemory) return err;
            // Without a source file, the module is all that tells unknown frames apart.
            const module = if (symbols.info) |*info| info.getModuleNameForAddress(address) else null;
            break :unknown try arena.dupe(Frame, &.{.{ .file = module orelse "" }});
        };
        if (builtin.os.tag == .windows) for (frames) |*frame| {
            frame.file = try std.mem.replaceOwned(u8, arena, frame.file, "\\", "/");
        };
        return frames;
    }

    fn lookUp(symbols: *Symbols, address: usize) anyerror![]Frame {
        const arena = symbols.arena.allocator();
        if (symbols.info == null) symbols.info = try std.debug.SelfInfo.open(arena);
        const module = try symbols.info.?.getModuleForAddress(address);
        if (@TypeOf(module.*) == Dwarf.ElfModule) {
            const entry = try symbols.inlines.getOrPut(arena, &module.dwarf);
            if (!entry.found_existing) entry.value_ptr.* = Inlines.init(arena, &module.dwarf) catch null;
            if (entry.value_ptr.*) |inlines| {
                if (inlines.framesAt(arena, address - module.base_address)) |frames| return frames else |_| {}
            }
        }
        const symbol = try module.getSymbolAtAddress(arena, address);
        const place = symbol.source_location orelse return error.MissingDebugInfo;
        return arena.dupe(Frame, &.{.{ .name = symbol.name, .file = place.file_name, .line = place.line }});
    }
};

/// Finds inlined calls in DWARF. The standard library gives only the outermost function's name with
/// the innermost one's line, which in a release build is a line of Allocator.zig for every allocation.
const Inlines = struct {
    dwarf: *Dwarf,
    units: []const Unit,
    functions: []const Function,

    const AT = std.dwarf.AT;
    const FORM = std.dwarf.FORM;
    const TAG = std.dwarf.TAG;
    const Reader = std.debug.FixedBufferReader;

    const Unit = struct { start: u64, end: u64, abbrevs: []const Dwarf.Abbrev, info: *Dwarf.CompileUnit };
    const Function = struct { low: u64, high: u64, offset: u64 };

    /// The attributes of a debugging entry that matter here. References are offsets in the section.
    const Entry = struct {
        unit: *const Unit,
        /// The offset of the next entry.
        next: u64 = 0,
        /// 0 ends a list of children.
        tag: u64 = 0,
        has_children: bool = false,
        name: ?u64 = null,
        origin: ?u64 = null,
        parent: ?u64 = null,
        low: ?u64 = null,
        size: u64 = 0,
        ranges: ?u64 = null,
        decl_file: ?u64 = null,
        decl_line: u64 = 0,
        call_file: ?u64 = null,
        call_line: u64 = 0,
    };

    fn init(arena: Allocator, dwarf: *Dwarf) !Inlines {
        const units = try arena.alloc(Unit, dwarf.compile_unit_list.items.len);
        var functions: std.ArrayList(Function) = .empty;
        var inlines: Inlines = .{ .dwarf = dwarf, .units = units, .functions = &.{} };
        var start: u64 = 0;
        for (units, dwarf.compile_unit_list.items) |*unit, *info| {
            if (info.format != .@"32") return error.Unsupported;
            var header = try inlines.readerAt(.debug_info, start);
            const end = start + 4 + try header.readInt(u32);
            try header.seekForward(if (info.version >= 5) 4 else 2);
            const abbrev_offset = try header.readInt(u32);
            const abbrevs = for (dwarf.abbrev_table_list.items) |table| {
                if (table.offset == abbrev_offset) break table.abbrevs;
            } else return error.InvalidDebugInfo;
            unit.* = .{ .start = start, .end = end, .abbrevs = abbrevs, .info = info };
            start = end;

            var offset: u64 = header.pos + @intFromBool(info.version < 5);
            while (offset < end) {
                // Another compiler's unit may have forms that Zig's have not. It is left to the standard library.
                const entry = inlines.read(unit, offset) catch break;
                if (entry.tag == TAG.subprogram) if (entry.low) |low| {
                    try functions.append(arena, .{ .low = low, .high = low +| entry.size, .offset = offset });
                };
                offset = entry.next;
            }
        }
        inlines.functions = functions.items;
        return inlines;
    }

    fn framesAt(inlines: Inlines, arena: Allocator, address: u64) ![]Frame {
        const function = for (inlines.functions) |it| {
            if (it.low <= address and address < it.high) break it;
        } else return error.MissingDebugInfo;

        var frames: std.ArrayList(Frame) = .empty;
        var caller = try inlines.entryAt(function.offset);
        try frames.append(arena, try inlines.frameOf(caller));
        var entry = caller;
        var depth: usize = @intFromBool(entry.has_children);
        while (depth > 0) {
            entry = try inlines.read(entry.unit, entry.next);
            if (entry.tag == 0) depth -= 1 else if (entry.has_children) depth += 1;
            if (entry.tag != TAG.inlined_subroutine or !try inlines.contains(entry, address)) continue;
            const outer = &frames.items[frames.items.len - 1];
            outer.line = entry.call_line;
            outer.file = if (entry.call_file) |file|
                try inlines.pathOf(arena, entry.unit, file)
            else
                try inlines.fileOf(arena, caller);
            try frames.append(arena, try inlines.frameOf(entry));
            caller = entry;
        }
        const place = try inlines.dwarf.getLineNumberInfo(arena, entry.unit.info, address);
        const innermost = &frames.items[frames.items.len - 1];
        innermost.line = place.line;
        innermost.file = place.file_name;
        return frames.items;
    }

    /// An inlined call, or an instance of a generic function, has its name from its origin.
    fn frameOf(inlines: Inlines, function: Entry) !Frame {
        var entry = function;
        for (0..8) |_| {
            if (entry.name) |offset| {
                var strings = try inlines.readerAt(.debug_str, offset);
                const inlined = function.tag == TAG.inlined_subroutine;
                return .{ .name = try strings.readBytesTo(0), .function_line = entry.decl_line, .inlined = inlined };
            }
            entry = try inlines.entryAt(entry.origin orelse break);
        }
        return error.MissingDebugInfo;
    }

    /// Zig's own backend states a file only on the type that a function is in.
    fn fileOf(inlines: Inlines, arena: Allocator, function: Entry) ![]const u8 {
        var entry = function;
        for (0..64) |_| {
            if (entry.decl_file) |file| return inlines.pathOf(arena, entry.unit, file);
            entry = try inlines.entryAt(entry.parent orelse entry.origin orelse break);
        }
        return error.MissingDebugInfo;
    }

    fn pathOf(inlines: Inlines, arena: Allocator, unit: *const Unit, number: u64) ![]const u8 {
        try inlines.dwarf.populateSrcLocCache(arena, unit.info);
        const table = unit.info.src_loc_cache.?;
        const index = number -% @intFromBool(table.version < 5);
        if (index >= table.files.len) return error.InvalidDebugInfo;
        const file = table.files[@intCast(index)];
        if (file.dir_index >= table.directories.len) return error.InvalidDebugInfo;
        return std.fs.path.join(arena, &.{ table.directories[file.dir_index].path, file.path });
    }

    fn contains(inlines: Inlines, entry: Entry, address: u64) !bool {
        if (entry.low) |low| return low <= address and address - low < entry.size;
        if (entry.unit.info.version >= 5) return error.Unsupported;
        var ranges = try inlines.readerAt(.debug_ranges, entry.ranges orelse return false);
        var base: u64 = if (entry.unit.info.pc_range) |range| range.start else 0;
        while (true) {
            const low = try ranges.readInt(usize);
            const high = try ranges.readInt(usize);
            if (low == 0 and high == 0) return false;
            if (low == std.math.maxInt(usize)) {
                base = high;
            } else if (base +| low <= address and address < base +| high) return true;
        }
    }

    fn entryAt(inlines: Inlines, offset: u64) !Entry {
        for (inlines.units) |*unit| if (offset < unit.end) return inlines.read(unit, offset);
        return error.InvalidDebugInfo;
    }

    fn read(inlines: Inlines, unit: *const Unit, offset: u64) !Entry {
        var reader = try inlines.readerAt(.debug_info, offset);
        const code = try reader.readUleb128(usize);
        if (code == 0) return .{ .unit = unit, .next = reader.pos };
        // LLVM numbers its abbreviations in order, and Zig's own backend does not.
        const guess = @min(code - 1, unit.abbrevs.len);
        const is_in_order = guess < unit.abbrevs.len and unit.abbrevs[guess].code == code;
        const abbrev = for (unit.abbrevs[if (is_in_order) guess else 0..]) |*it| {
            if (it.code == code) break it;
        } else return error.InvalidDebugInfo;

        var entry: Entry = .{ .unit = unit, .tag = abbrev.tag_id, .has_children = abbrev.has_children };
        for (abbrev.attrs) |attribute| {
            const form = attribute.form_id;
            const value = try readValue(&reader, form, unit);
            switch (attribute.id) {
                AT.name => entry.name = if (form == FORM.strp) value else null,
                AT.abstract_origin, AT.specification => entry.origin = value,
                AT.ZIG_parent => entry.parent = value,
                AT.low_pc => entry.low = value,
                AT.high_pc => entry.size = if (form == FORM.addr) 0 else value,
                AT.ranges => entry.ranges = value,
                AT.decl_file => entry.decl_file = value,
                AT.decl_line => entry.decl_line = value,
                AT.call_file => entry.call_file = value,
                AT.call_line => entry.call_line = value,
                else => {},
            }
        }
        entry.next = reader.pos;
        return entry;
    }

    /// A number, address or offset. Other values are skipped, and give 0.
    fn readValue(reader: *Reader, form: u64, unit: *const Unit) anyerror!u64 {
        switch (form) {
            FORM.addr => return try reader.readInt(usize),
            FORM.data1, FORM.flag => return try reader.readInt(u8),
            FORM.data2 => return try reader.readInt(u16),
            FORM.data4, FORM.strp, FORM.line_strp, FORM.sec_offset, FORM.ref_addr => return try reader.readInt(u32),
            FORM.data8 => return try reader.readInt(u64),
            FORM.udata, FORM.rnglistx, FORM.loclistx => return try reader.readUleb128(u64),
            FORM.ref4 => return unit.start + try reader.readInt(u32),
            FORM.indirect => return readValue(reader, try reader.readUleb128(u64), unit),
            FORM.flag_present => {},
            FORM.sdata => _ = try reader.readIleb128(i128),
            FORM.string => _ = try reader.readBytesTo(0),
            FORM.data16 => try reader.seekForward(16),
            FORM.block1 => try reader.seekForward(try reader.readInt(u8)),
            FORM.block2 => try reader.seekForward(try reader.readInt(u16)),
            FORM.block4 => try reader.seekForward(try reader.readInt(u32)),
            FORM.block, FORM.exprloc => try reader.seekForward(try reader.readUleb128(u64)),
            else => return error.Unsupported,
        }
        return 0;
    }

    fn readerAt(inlines: Inlines, id: Dwarf.Section.Id, offset: u64) !Reader {
        const section = inlines.dwarf.sections[@intFromEnum(id)] orelse return error.MissingDebugInfo;
        var reader: Reader = .{ .buf = section.data, .endian = inlines.dwarf.endian };
        try reader.seekTo(offset);
        return reader;
    }
};
