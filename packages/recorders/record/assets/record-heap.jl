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
        bytes = Ref{Csize_t}(0)
        ccall(:uv_resident_set_memory, Cint, (Ref{Csize_t},), bytes)
        return Int(bytes[])
    end

    # `run` would wait for the main thread to yield.
    function run_julia(code, args...)
        julia = joinpath(Sys.BINDIR, Base.julia_exename())
        words = [julia, "--startup-file=no", "--threads=1", "--eval", code, "--", args...]
        pid, status = Ref{Cint}(0), Ref{Cint}(-1)
        ccall(:posix_spawn, Cint, (Ref{Cint}, Cstring, Ptr{Cvoid}, Ptr{Cvoid}, Ptr{Cstring}, Ptr{Cstring}),
              pid, julia, C_NULL, C_NULL, words, [join(pair, '=') for pair in ENV]) == 0 || return false
        no_hang = 1
        while ccall(:waitpid, Cint, (Cint, Ref{Cint}, Cint), pid[], status, no_hang) == 0; rest(0.05); end
        return status[] == 0
    end

    const ASSEMBLE = """
        push!(LOAD_PATH, "@stdlib"); import Profile
        Profile.HeapSnapshot.assemble_snapshot(ARGS[1], ARGS[1])"""

    # Writes a dump to `path`, and gives the memory that the program had just before.
    function snapshot(path)
        resident, heap = resident_bytes(), Base.gc_live_bytes()
        totals = "\"resident\":$(resident - max(residue[], 0)),\"heap\":$heap"
        # From 1.11 on, Julia joins a dump from parts. Done here, that would leave 80 MiB more resident.
        is_in_parts = isdefined(Profile, :HeapSnapshot) && Sys.isunix()
        is_in_parts ? Profile.take_heap_snapshot(path; streaming = true) : Profile.take_heap_snapshot(path)
        left = resident_bytes() - resident
        residue[] < 0 && (residue[] = clamp(left, 0, RESIDUE_LIMIT))
        is_in_parts && !run_julia(ASSEMBLE, path) && error("its parts could not be joined")
        return totals
    end

    const OPENING = "{\"snapshot\":{"

    function copy_with_totals(from, to, totals)
        source = Base.Filesystem.open(from, Base.JL_O_RDONLY)
        try
            String(read(source, sizeof(OPENING))) == OPENING || error("it has an unknown layout")
            copy = Base.Filesystem.open(to, Base.JL_O_RDWR | Base.JL_O_CREAT, 0o666)
            write(copy, "$OPENING\"profpipe\":{\"version\":1,\"totals\":{$totals}},")
            Base.Filesystem.sendfile(copy, source, Int64(sizeof(OPENING)), Int(filesize(source)) - sizeof(OPENING))
            return copy
        finally
            close(source)
        end
    end

    function next_path()
        path = joinpath(folder, string(number[] += 1; pad = 4) * ".heapsnapshot")
        return ispath(path) ? next_path() : path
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

    function dump()
        while Threads.atomic_cas!(busy, false, true); rest(0.05); end
        try
            restore()
            # Julia writes several files on the way, and only a whole dump is to get its name.
            bare = joinpath(mkpath(drafts), "bare.heapsnapshot")
            draft = joinpath(drafts, "draft.heapsnapshot")
            file = copy_with_totals(bare, draft, snapshot(bare))
            path = next_path()
            push!(kept, path => file)
            mv(draft, path)
        catch error
            println(stderr, "profpipe: cannot save a heap dump: ", sprint(showerror, error))
        end
        rm(drafts; recursive = true, force = true)
    end

    function dump_for_ever(::Ptr{Cvoid})
        rest(first_delay)
        while true
            dump()
            busy[] = false
            rest(delay)
        end
    end

    atexit(dump)
    # A task would wait until the program yields, which a busy one never does.
    const entry = @eval @cfunction(dump_for_ever, Cvoid, (Ptr{Cvoid},))
    ccall(:uv_thread_create, Cint, (Ref{UInt}, Ptr{Cvoid}, Ptr{Cvoid}), 0, entry, C_NULL)
end
