# `profpipe record --heap` has Julia load this before the user's program. It defines nothing in `Main`.
@eval Module(:ProfpipeRecord) begin
    # The user's load path may leave out the standard library, where `Profile` is.
    push!(LOAD_PATH, "@stdlib")
    import Profile
    pop!(LOAD_PATH)
    delete!(ENV, "PROFPIPE_JULIA_PRELOAD")

    const settings = split(pop!(ENV, "PROFPIPE_JULIA_RECORD"), ' '; limit = 3)
    const first_delay, delay = parse.(Float64, split(settings[2], ','))
    const folder = String(settings[3])
    const allocations = pop!(ENV, "PROFPIPE_JULIA_ALLOCATIONS", "")
    const drafts = pop!(ENV, "PROFPIPE_JULIA_DRAFTS")
    const number = Ref(0)
    # Each dump stays open, so that it can be put back if the program removes the folder.
    const kept = Pair{String,Base.Filesystem.File}[]
    # Held during a dump, and for good after the last.
    const busy = Threads.Atomic{Bool}(false)

    # The first dump may leave 10 MiB resident for good, which is not the program's growth. The
    # program runs meanwhile, so whatever is over the limit is taken to be its own.
    const residue = Ref(-1)
    const RESIDUE_LIMIT = 16 << 20

    Base.include(@__MODULE__, joinpath(@__DIR__, "record-memory.jl"))
    # The bytes in the highest dump, the dump at a peak, and how many more of those there may be.
    const highest, peak_path, peaks_left = Ref(0), Ref(""), Ref(6)
    const PEAK_STEP = 32 << 20
    # What was allocated before the program.
    const not_programs = Ref(0)
    allocated() = Int(Base.gc_total_bytes(Base.gc_num()))

    # Sleeps without yielding to other tasks, and without holding up the collector.
    function rest(seconds)
        state = ccall(:jl_gc_safe_enter, Int8, ())
        ccall(:uv_sleep, Cvoid, (Cuint,), round(Cuint, 1000 * seconds))
        ccall(:jl_gc_safe_leave, Cvoid, (Int8,), state)
    end

    # glibc keeps up to 64 MiB that a dump has freed. `malloc_trim` passes over the end of this
    # thread's arena, which only a large `free` gives back, and only if it is over the threshold.
    function trim_malloc()
        trim_threshold, mmap_threshold = -1, -3
        set(option, bytes) = ccall(:mallopt, Cint, (Cint, Cint), option, bytes)
        ccall(:malloc_trim, Cint, (Csize_t,), 0)
        set(trim_threshold, 0)
        Libc.free(Libc.malloc(100_000))
        # It no longer adapts these, so they get the values that it reaches after a large block.
        set(trim_threshold, 64 << 20)
        set(mmap_threshold, 32 << 20)
    end

    function resident_bytes()
        GC.gc()
        Sys.islinux() && try trim_malloc() catch; end
        return read_resident()
    end

    # `run` would wait for the main thread to yield.
    function run_julia(code, args...)
        julia = joinpath(Sys.BINDIR, Base.julia_exename())
        words = [julia, "--startup-file=no", "--threads=1", "--eval", code, "--", args...]
        pid, status = Ref{Cint}(0), Ref{Cint}(-1)
        ccall(:posix_spawn, Cint, (Ref{Cint}, Cstring, Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Cstring}, Ptr{Cstring}),
              pid, julia, C_NULL, C_NULL, words, [join(pair, '=') for pair in ENV]) == 0 || return false
        no_hang = 1
        while ccall(:waitpid, Cint, (Cint, Ref{Cint}, Cint), pid[], status, no_hang) == 0
            rest(0.05)
            is_at_peak() && take(true)
        end
        return status[] == 0
    end

    const ASSEMBLE = """
        push!(LOAD_PATH, "@stdlib"); import Profile
        Profile.HeapSnapshot.assemble_snapshot(ARGS[1], ARGS[1])"""

    # The allocation profile grows outside the heap, so resident memory then says nothing of the program.
    function member(resident, heap)
        shown(bytes) = isempty(allocations) ? bytes : "null"
        memory = join(("[$(readings[1, i]),$(shown(readings[2, i])),$(readings[3, i])]" for i in 1:reading_count[]), ',')
        totals = "\"resident\":$(shown(resident)),\"heap\":$heap"
        return "\"totals\":{$totals},\"allocated\":$(max(allocated() - not_programs[], 0)),\"memory\":[$memory]"
    end

    const IS_IN_PARTS = isdefined(Profile, :HeapSnapshot) && Sys.isunix()

    # Writes a dump to `path`, and gives the memory that the program had just before.
    function snapshot(path)
        resident, heap = resident_bytes(), Int(Base.gc_live_bytes())
        known = max(residue[], 0)
        add_reading(resident - known, heap)
        # From 1.11 on, Julia joins a dump from parts. Done here, that would leave 80 MiB more resident.
        IS_IN_PARTS ? Profile.take_heap_snapshot(path; streaming = true) : Profile.take_heap_snapshot(path)
        left = resident_bytes() - resident
        residue[] < 0 && (residue[] = clamp(left, 0, RESIDUE_LIMIT))
        return resident - known, heap
    end

    const OPENING = "{\"snapshot\":{"

    function copy_with_member(from, to, member)
        source = Base.Filesystem.open(from, Base.JL_O_RDONLY)
        try
            String(read(source, sizeof(OPENING))) == OPENING || error("it has an unknown layout")
            copy = Base.Filesystem.open(to, Base.JL_O_RDWR | Base.JL_O_CREAT, 0o666)
            write(copy, "$OPENING\"profpipe\":{\"version\":1,$member},")
            Base.Filesystem.sendfile(copy, source, Int64(sizeof(OPENING)), Int(filesize(source)) - sizeof(OPENING))
            return copy
        finally
            close(source)
        end
    end

    path_of(number, kind = "") = joinpath(folder, string(number; pad = 4) * kind * ".heapsnapshot")

    function next_path()
        path = path_of(number[] += 1)
        return ispath(path) ? next_path() : path
    end

    function drop_peak()
        i = findfirst(pair -> pair.first == peak_path[], kept)
        i === nothing && return
        close(popat!(kept, i).second)
        rm(peak_path[]; force = true)
    end

    function restore()
        for (i, (path, file)) in enumerate(kept)
            ispath(path) && continue
            draft = joinpath(mkpath(drafts), "restored")
            copy = Base.Filesystem.open(draft, Base.JL_O_RDWR | Base.JL_O_CREAT, 0o666)
            Base.Filesystem.sendfile(copy, file, Int64(0), Int(filesize(file)))
            close(file)
            kept[i] = path => copy
            mv(draft, path)
        end
    end

    # Joining takes seconds, in which a peak may come and go. Its dump then waits here.
    const unjoined = []

    function take(is_peak)
        # Julia writes several files on the way, and only a whole dump is to get its name.
        bare = joinpath(mktempdir(mkpath(drafts); cleanup = false), "bare.heapsnapshot")
        resident, heap = snapshot(bare)
        # A peak that was over before the dump began is not in it.
        is_peak && heap < highest[] + PEAK_STEP ÷ 2 && return
        push!(unjoined, (bare, member(resident, heap), is_peak, heap >= 0.8 * highest[]))
        highest[] = max(highest[], heap)
    end

    function save(bare, member, is_peak, replaces_peak)
        IS_IN_PARTS && !run_julia(ASSEMBLE, bare) && error("its parts could not be joined")
        draft = joinpath(drafts, "draft.heapsnapshot")
        file = copy_with_member(bare, draft, member)
        replaces_peak && drop_peak()
        path = is_peak ? (peak_path[] = path_of(number[] + 1, "-peak")) : next_path()
        push!(kept, path => file)
        mv(draft, path)
    end

    function dump(is_peak = false)
        while Threads.atomic_cas!(busy, false, true); rest(0.05); end
        try
            restore()
            take(is_peak)
            while !isempty(unjoined); save(popfirst!(unjoined)...); end
        catch error
            empty!(unjoined)
            println(stderr, "profpipe: cannot save a heap dump: ", sprint(showerror, error))
        end
        rm(drafts; recursive = true, force = true)
    end

    is_high() = peaks_left[] > 0 && Base.gc_live_bytes() >= max(highest[] + PEAK_STEP, 1.5 * highest[])
    const rests_until = Ref(0.0)

    # Notes the memory too.
    function is_at_peak()
        add_reading(read_resident() - max(residue[], 0))
        (now = time()) >= rests_until[] && is_high() || return false
        # Most highs are garbage. Finding that out may take a tenth of the time.
        GC.gc()
        rests_until[] = now + 10 * (time() - now)
        return is_high() && (peaks_left[] -= 1) >= 0
    end

    function dump_for_ever(::Ptr{Cvoid})
        due = time() + first_delay
        while true
            rest(min(0.05, delay))
            is_peak = time() < due
            is_peak && (busy[] || !is_at_peak()) && continue
            dump(is_peak)
            busy[] = false
            is_peak || (due = time() + delay)
        end
    end

    if !isempty(allocations)
        ENV["PROFPIPE_JULIA_RECORD"] = allocations
        Base.include(@__MODULE__, joinpath(@__DIR__, "record-preload.jl"))
    end
    GC.gc(false)
    highest[], not_programs[], readings_began[] = Base.gc_live_bytes(), allocated(), time_ns()
    atexit(() -> dump())
    # A task would wait until the program yields, which a busy one never does.
    const entry = @eval @cfunction(dump_for_ever, Cvoid, (Ptr{Cvoid},))
    ccall(:uv_thread_create, Cint, (Ref{UInt}, Ptr{Cvoid}, Ptr{Cvoid}), 0, entry, C_NULL)
end
