# Saves Julia's allocation and CPU profiles for profpipe. It needs nothing but Julia itself.
# MIT licence: copy it into your project if you like.
#
#     include("Profpipe.jl")
#     Profpipe.allocs(work, "allocs.jlprofile"; sample_rate = 0.1)
#     Profpipe.cpu(work, "cpu.jlprofile")
#
# The format is described in profpipe's docs/reference/julia.md.
module Profpipe

import Profile
using Base.StackTraces: StackFrame

# All of this runs once, and compiling it would take longer than running it.
Base.Experimental.@optlevel 1

const Allocs = Profile.Allocs
const FORMAT_VERSION = 2

# What is known of a recording beside its samples.
struct Account
    # Julia's and the system's own counts, as `NAME=NUMBER`.
    totals::Vector{String}
    # A word for each reason why samples are missing.
    gaps::Vector{String}
    # Microseconds since the start, and the bytes that were resident and in the heap.
    memory::Vector{NTuple{3,Int}}
end

Account(totals = String[], gaps = String[]) = Account(totals, gaps, NTuple{3,Int}[])

"""
    allocs(f, path; sample_rate = 0.1)

Call `f`, and save its allocations to `path` even if it throws. Return what `f` returns.
"""
function allocs(f, path::AbstractString; sample_rate::Real = 0.1)
    before = start_allocs(sample_rate)
    try
        return f()
    finally
        account = stop_allocs(before)
        save_allocs(path; sample_rate, account)
    end
end

"""
    cpu(f, path)

Call `f`, and save its CPU samples to `path` even if it throws. Return what `f` returns.
`Profile.init` sets the delay between samples and the size of their buffer.
"""
function cpu(f, path::AbstractString)
    before = start_cpu()
    try
        return f()
    finally
        account = stop_cpu(before)
        save_cpu(path; account)
    end
end

"""
    save_allocs(path[, results]; sample_rate)

Save what `Profile.Allocs` has recorded, or the `results` of `Profile.Allocs.fetch()`. The first
form is much faster than fetching. Julia does not remember the rate, so pass the one you used.
In the first form, `plain = true` leaves out signatures and spells types as the runtime does
(`Array{Int64, 1}`), so that no printing code has to be compiled.
"""
function save_allocs(path::AbstractString; sample_rate::Real, plain::Bool = false,
                     account::Account = Account())
    # `fetch` would copy every frame of every allocation. Here each address is looked up once.
    raw = ccall(:jl_fetch_alloc_profile, Allocs.RawResults, ())
    save(path, "allocs", sample_rate, plain, account) do w
        for i in 1:raw.num_allocs
            alloc = unsafe_load(raw.allocs, i)
            trace = unsafe_wrap(Array, alloc.backtrace.data, alloc.backtrace.size)
            stack = stack_id(w, trace, Base.StackTraces.lookup)
            write_alloc(w, stack, Allocs.load_type(alloc.type), UInt(alloc.task), Int(alloc.size))
        end
    end
end

function save_allocs(path::AbstractString, results::Allocs.AllocResults; sample_rate::Real)
    save(path, "allocs", sample_rate, false, Account()) do w
        for alloc in results.allocs
            stack = stack_id(w, alloc.stacktrace, nothing)
            write_alloc(w, stack, alloc.type, UInt(alloc.task), alloc.size)
        end
    end
end

"""
    save_cpu(path[, data, lidict]; delay)

Save what `Profile` has recorded, or the `data` and `lidict` of `Profile.retrieve()`. `delay` is the
seconds between samples, by default those that `Profile.init` reports. In the first form,
`plain = true` leaves out signatures, so that no printing code has to be compiled.
"""
function save_cpu(path::AbstractString; delay::Real = Profile.init()[2], plain::Bool = false,
                  account::Account = Account(), kind::String = "cpu")
    data = Profile.fetch(; include_meta = true, limitwarn = false)
    # Not `Profile.getdict`, which waits for other threads: at exit they may never be free.
    lookup = isdefined(Profile, :_lookup_corrected) ? Profile._lookup_corrected : Base.StackTraces.lookup
    Profile.is_buffer_full() && push!(account.gaps, "full")
    write_cpu(path, data, lookup, delay, plain, account, kind)
end

function save_cpu(path::AbstractString, data::Vector{UInt}, lidict; delay::Real = Profile.init()[2])
    isempty(data) || Profile.has_meta(data) ||
        throw(ArgumentError("the data has no metadata; fetch it with include_meta = true"))
    write_cpu(path, data, ip -> lidict[ip], delay, false, Account(), "cpu")
end

function write_cpu(path, data::Vector{UInt}, @nospecialize(lookup), delay, plain, account, kind)
    save(path, kind, delay, plain, account) do w
        start, first_clock = 1, UInt(0)
        waits = ByNumber()
        for i in eachindex(data)
            # A sample ends with its thread, task, clock, state and two zeros.
            Profile.is_block_end(data, i) || continue
            stack = stack_id(w, data[start:i-6], lookup)
            task = task_id(w, data[i-4] % UInt64)
            sleeping = Int(data[i-2] == 2)
            # `@profile_walltime` writes state 3 for every task, so only its stack can tell.
            if data[i-2] == 3
                sleeping = get!(() -> Int(is_waiting(data[start:i-6], lookup)), waits, stack % UInt64)
            end
            if kind == "wall"
                first_clock == 0 && (first_clock = data[i-3])
                write_line(w, "c", stack, Int(data[i-5]), task, sleeping, (data[i-3] - first_clock) % Int)
            else
                write_line(w, "c", stack, Int(data[i-5]), task, sleeping)
            end
            start = i + 1
        end
    end
end

# Whether the innermost Julia frame is in the scheduler.
function is_waiting(trace::Vector{UInt}, @nospecialize(lookup))
    for ip in trace, frame in lookup(ip)::Vector{StackFrame}
        frame.from_c && continue
        return frame.func in (:poptask, :try_yieldto, :wait, :task_done_hook) &&
               basename(String(frame.file)) == "task.jl"
    end
    return false
end

# ---- Totals. Times are in nanoseconds.

total(name::String, value::Int64) = name * "=" * string(max(value, 0))

now_ns() = time_ns() % Int64

# Nothing may allocate between the two readings but the program.
function start_allocs(sample_rate::Real)
    Allocs.clear()
    before = (now_ns(), Base.gc_num())
    Allocs.start(; sample_rate)
    return before
end

# `ours` is the number of the recorder's own objects, which have 16 bytes each.
function stop_allocs((started, before)::Tuple{Int64,Base.GC_Num}, ours::Int = 0)
    Allocs.stop()
    counted = Base.GC_Diff(Base.gc_num(), before)
    totals = [total("elapsed", now_ns() - started), total("allocated", counted.allocd - 16 * ours),
              total("allocations", Base.gc_alloc_count(counted) - ours)]
    return Account(totals, String[])
end

struct Clocks
    children::Int64
    # Each thread's id and CPU time, oldest first.
    threads::Vector{Pair{Int,Int64}}
    process::Int64
    wall::Int64
end

Clocks() = Clocks(children_ns(), thread_clocks(), usage_ns(false), now_ns())

function start_cpu(all_tasks::Bool = false)
    Profile.clear()
    before = Clocks()
    start_timer(all_tasks)
    return before
end

start_timer(all_tasks::Bool) = all_tasks ? Profile.start_timer(true) : Profile.start_timer()

function stop_cpu(before::Clocks)
    was_stopped = !Profile.is_running() && !Profile.is_buffer_full()
    Profile.stop_timer()
    after = Clocks()
    elapsed = after.wall - before.wall
    children = after.children - before.children
    process = after.process - before.process
    totals = [total("elapsed", elapsed), total("otherPrograms", children)]
    parts = divide_threads(before, after)
    if parts !== nothing
        sampled, overhead, sampler = parts
        push!(totals, total("otherThreads", process - sampled - sampler))
        process -= overhead + sampler
    end
    push!(totals, total("cpu", max(process, 0) + children))
    return Account(totals, was_stopped ? ["shared"] : String[])
end

# The CPU time of Julia's threads, the part of it that went into being sampled, and the sampler's.
# After the main thread, Julia starts the sampler and then its other threads, before any library can.
function divide_threads(before::Clocks, after::Clocks)
    count = Threads.maxthreadid()
    length(before.threads) >= 2 && length(after.threads) > count || return nothing
    sampled, sampler, least = Int64(0), Int64(0), typemax(Int64)
    for i in 1:count+1
        id, spent = after.threads[i]
        for (earlier, time) in before.threads
            earlier == id && (spent -= time)
        end
        i == 2 ? (sampler = spent) : (sampled += spent)
        i > 2 && (least = min(least, spent))
    end
    # A thread that only slept shows what the sampler's interruptions cost each of them.
    has_slept = least < (after.wall - before.wall) ÷ 25
    return sampled, has_slept ? count * least : Int64(0), sampler
end

# Empty except on Linux, and where Julia is a library in another program.
function thread_clocks()
    clocks = Pair{Int,Int64}[]
    name = read_proc("self/comm")
    startswith(name, "julia") || return clocks
    time = zeros(Clong, 2)
    for thread in threads_of("self")
        # The kernel's own helpers have other names.
        read_proc("self/task/" * thread * "/comm") == name || continue
        id = parse(Int, thread)
        clock = (~id << 3 | 6) % Cint # as pthread_getcpuclockid gives it
        ccall(:clock_gettime, Cint, (Cint, Ptr{Clong}), clock, time) == 0 || continue
        push!(clocks, id => Int64(time[1]) * 10^9 + time[2])
    end
    # `readdir` sorts ids as text. They rise from that of the process, and may wrap around.
    return sort!(clocks; alg = InsertionSort, by = clock -> (first(clock) - getpid()) % UInt)
end

# The CPU time of this process, or of its children that have ended.
function usage_ns(of_children::Bool)
    usage = zeros(Clong, 64)
    if !of_children
        ccall(:uv_getrusage, Cint, (Ptr{Clong},), usage)
    elseif Sys.isunix()
        ccall(:getrusage, Cint, (Cint, Ptr{Clong}), -1, usage)
    end
    return Int64(usage[1] + usage[3]) * 10^9 + Int64(usage[2] % Int32 + usage[4] % Int32) * 1000
end

# Only Linux tells of children that still run, such as the workers of `-p`.
function children_ns()
    ticks = Int64(0)
    pending = ["self"]
    while !isempty(pending)
        process = pop!(pending)
        for thread in threads_of(process)
            for child in split(read_proc(process * "/task/" * thread * "/children"))
                push!(pending, String(child))
            end
        end
        process == "self" && continue
        # After the name, which may have spaces: its user and system time, and its children's.
        fields = split(last(split(read_proc(process * "/stat"), ')')))
        for i in 12:min(15, length(fields))
            ticks += parse(Int64, fields[i])
        end
    end
    return usage_ns(true) + ticks * 10^7
end

# A thread or process may end at any moment.
read_proc(path::String) = try read("/proc/" * path, String) catch; "" end
threads_of(process::String) = try readdir("/proc/" * process * "/task") catch; String[] end

# ---- Writing. Strings, frames and stacks are numbered from 1 as they are written; 0 is none.

# Each further type of dictionary would add more time to compile than it saves.
const ByNumber = Dict{UInt64,Int}
const ByIdentity = IdDict{Any,Int}

mutable struct Writer
    io::IOStream
    plain::Bool
    pending::Vector{UInt8}
    lines::Int
    strings::ByIdentity
    types::ByIdentity
    paths::ByIdentity
    # The top-level lines of each file, as indexes into `memos`.
    scripts::ByIdentity
    tasks::ByNumber
    # Not by `==`, which would merge frames that differ in address or signature.
    frames::ByIdentity
    stacks::ByNumber
    # The frames at each address, and the stack of each trace, as indexes into `memos`.
    addresses::ByNumber
    traces::ByNumber
    memos::Vector{Any}
end

Writer(io::IOStream, plain::Bool) =
    Writer(io, plain, UInt8[], 0, ByIdentity(), ByIdentity(), ByIdentity(), ByIdentity(),
           ByNumber(), ByIdentity(), ByNumber(), ByNumber(), ByNumber(), Any[])

# The old file stays until the new one is whole.
function save(@nospecialize(write_records), path, kind::String, sampling, plain::Bool, account::Account)
    isfinite(sampling) && sampling >= 0 ||
        throw(ArgumentError("the sample rate or delay must be 0 or more, not $sampling"))
    # A device or a pipe must not be replaced by a file, nor the log that `/dev/stdout` leads to.
    is_stream = ispath(path) && !isfile(path) || startswith(path, "/dev/std") || startswith(path, "/dev/fd/")
    target = ispath(path) && !is_stream ? realpath(path) : String(path)
    draft = is_stream ? target : string(target, ".", getpid(), ".tmp")
    io = open(draft, is_stream ? "a" : "w")
    try
        w = Writer(io, plain)
        header = string("profpipe-julia ", FORMAT_VERSION, " ", kind, " ", Float64(sampling))
        write_line(w, join(pushfirst!(copy(account.totals), header), " "))
        for gap in account.gaps
            write_line(w, gap)
        end
        for (time, resident, heap) in account.memory
            write_line(w, "m", time, resident, heap)
        end
        write_records(w)
        write_line(w, "end", w.lines + 1)
        write(io, w.pending)
        close(io)
        !is_stream && isfile(target) && chmod(draft, filemode(target))
        is_stream || Base.Filesystem.rename(draft, target)
    catch
        is_stream || rm(draft; force = true)
        close(io)
        rethrow()
    end
    return path
end

# Digits by hand, because `print` allocates a string for each number.
function write_line(w::Writer, start::String, numbers::Vararg{Int,N}) where {N}
    append!(w.pending, codeunits(start))
    for number in numbers
        push!(w.pending, UInt8(' '))
        number < 0 && push!(w.pending, UInt8('-'))
        append_digits!(w.pending, abs(number))
    end
    end_line(w)
end

function append_digits!(bytes::Vector{UInt8}, number::Int)
    number >= 10 && append_digits!(bytes, number ÷ 10)
    push!(bytes, UInt8('0') + (number % 10) % UInt8)
    return
end

function end_line(w::Writer)
    push!(w.pending, UInt8('\n'))
    w.lines += 1
    if length(w.pending) > 1 << 16
        write(w.io, w.pending)
        resize!(w.pending, 0)
    end
    return
end

function write_alloc(w::Writer, stack::Int, @nospecialize(type), task::UInt, size::Int)
    id = get(w.types, type, 0)
    id == 0 && (id = w.types[type] = string_id(w, type_name(type, w.plain)))
    write_line(w, "a", stack, id, task_id(w, task % UInt64), size)
end

function type_name(@nospecialize(type), plain::Bool)
    plain || return Base.invokelatest(string, type)::String
    io = IOStream("type", false)
    ccall(:ios_mem, Ptr{Cvoid}, (Ptr{UInt8}, Csize_t), io.ios, 0)
    ccall(:jl_static_show, Csize_t, (Ptr{UInt8}, Any), io.ios, type)
    return String(take!(io))
end

hex(address::UInt64) = "0x" * string(address; base = 16, pad = 16)

function task_id(w::Writer, task::UInt64)
    id = get(w.tasks, task, 0)
    return id != 0 ? id : (w.tasks[task] = string_id(w, hex(task)))
end

function string_id(w::Writer, text::String)
    id = get(w.strings, text, 0)
    id != 0 && return id
    append!(w.pending, codeunits("s \""))
    for byte in codeunits(text)
        if byte < 0x20 || byte == UInt8('"') || byte == UInt8('\\')
            append!(w.pending, codeunits("\\u" * string(byte; base = 16, pad = 4)))
        else
            push!(w.pending, byte)
        end
    end
    push!(w.pending, UInt8('"'))
    end_line(w)
    id = length(w.strings) + 1
    return w.strings[text] = id
end

function frame_id(w::Writer, frame::StackFrame)
    id = get(w.frames, frame, 0)
    id != 0 && return id
    name = string_id(w, String(frame.func))
    file = string_id(w, String(frame.file))
    address = string_id(w, hex(frame.pointer))
    signature = w.plain || frame.from_c || frame.linfo === nothing ? 0 :
        string_id(w, sprint(Base.StackTraces.show_spec_linfo, frame)::String)
    is_doubtful = !w.plain && frame.func === Symbol("top-level scope")
    line = is_doubtful && !Base.invokelatest(is_top_level, w, frame)::Bool ? 0 : frame.line
    flags = frame.from_c + 2 * frame.inlined
    write_line(w, "f", name, file, line, flags, address, signature, path_id(w, frame.file))
    id = length(w.frames) + 1
    return w.frames[frame] = id
end

# For a statement such as `@time main()`, Julia gives the script's name with a line of the macro's file.
function is_top_level(w::Writer, frame::StackFrame)
    memo = get(w.scripts, frame.file, 0)
    if memo == 0
        lines = try top_level_lines(String(frame.file)) catch; nothing end
        memo = w.scripts[frame.file] = length(push!(w.memos, lines))
    end
    return w.memos[memo] === nothing || frame.line in w.memos[memo]::Vector{Int}
end

function top_level_lines(path::String)
    isabspath(path) && isfile(path) || return nothing
    lines = Int[]
    pending = Any[Meta.parseall(read(path, String))]
    while !isempty(pending)
        node = pop!(pending)
        node isa LineNumberNode && push!(lines, node.line)
        node isa Expr && !Base.is_function_def(node) && append!(pending, node.args)
    end
    return lines
end

function path_id(w::Writer, file::Symbol)
    id = get(w.paths, file, 0)
    return id != 0 ? id : (w.paths[file] = string_id(w, printed_path(file)::String))
end

# The path as `Profile.print` shows it. Before Julia 1.12 the package is part of the short path.
function printed_path(file::Symbol)
    isdefined(Profile, :FileNameMap) || return Profile.short_path(file, Dict{Symbol,String}())
    _, package, path = Profile.short_path(file, Profile.FileNameMap())
    return string(package, isempty(package) || startswith(path, "/") ? "" : "/", path)
end

# ---- Stacks. A trace is a vector of addresses or of frames, leaf first.

fingerprint(ip::UInt) = ip % UInt64
fingerprint(frame::StackFrame) = frame.pointer + frame.line % UInt64

function is_same(a::Vector{T}, b::Vector{T}) where {T}
    length(a) == length(b) || return false
    for i in 1:length(a)
        a[i] === b[i] || return false
    end
    return true
end

# `lookup` gives the frames at an address. Most traces repeat, and cost only a hash and a check.
function stack_id(w::Writer, trace::Vector{T}, @nospecialize(lookup)) where {T}
    key = UInt64(0)
    for item in trace
        key = 0x100000001b3 * key + fingerprint(item)
    end
    memo = get(w.traces, key, 0)
    memo != 0 && is_same(w.memos[memo]::Vector{T}, trace) && return w.memos[memo+1]::Int

    stack = 0
    for i in length(trace):-1:1
        stack = extend(w, stack, trace[i], lookup)
    end
    w.traces[key] = length(push!(w.memos, trace))
    push!(w.memos, stack)
    return stack
end

extend(w::Writer, parent::Int, frame::StackFrame, @nospecialize(_)) =
    child_id(w, parent, frame_id(w, frame))

function extend(w::Writer, parent::Int, ip::UInt, @nospecialize(lookup))
    memo = get(w.addresses, ip % UInt64, 0)
    if memo == 0
        ids = Int[]
        for frame in lookup(ip)::Vector{StackFrame}
            push!(ids, frame_id(w, frame))
        end
        memo = w.addresses[ip%UInt64] = length(push!(w.memos, ids))
    end
    frames = w.memos[memo]::Vector{Int}
    for i in length(frames):-1:1
        parent = child_id(w, parent, frames[i])
    end
    return parent
end

function child_id(w::Writer, parent::Int, frame::Int)
    key = (parent % UInt64) << 32 | frame % UInt64
    id = get(w.stacks, key, 0)
    id != 0 && return id
    write_line(w, "n", parent, frame)
    id = length(w.stacks) + 1
    return w.stacks[key] = id
end

end
