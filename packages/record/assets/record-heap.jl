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

    # Sleeps without yielding to other tasks, and without holding up the collector.
    function rest(seconds)
        state = ccall(:jl_gc_safe_enter, Int8, ())
        ccall(:uv_sleep, Cvoid, (Cuint,), round(Cuint, 1000 * seconds))
        ccall(:jl_gc_safe_leave, Cvoid, (Int8,), state)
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
            draft = joinpath(mkpath(drafts), "draft.heapsnapshot")
            Profile.take_heap_snapshot(draft)
            path = next_path()
            push!(kept, path => Base.Filesystem.open(draft, Base.JL_O_RDONLY))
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
