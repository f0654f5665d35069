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
    const dumps = Ref(0)
    # Held during a dump, and for good after the last.
    const busy = Threads.Atomic{Bool}(false)

    # Sleeps without yielding to other tasks, and without holding up the collector.
    function rest(seconds)
        state = ccall(:jl_gc_safe_enter, Int8, ())
        ccall(:uv_sleep, Cvoid, (Cuint,), round(Cuint, 1000 * seconds))
        ccall(:jl_gc_safe_leave, Cvoid, (Int8,), state)
    end

    function dump()
        while Threads.atomic_cas!(busy, false, true); rest(0.05); end
        # Julia writes several files on the way, and only a whole dump is to get its name.
        drafts = joinpath(folder, ".drafts")
        try
            draft = joinpath(mkpath(drafts), "draft.heapsnapshot")
            Profile.take_heap_snapshot(draft)
            mv(draft, joinpath(folder, string(dumps[] += 1; pad = 4) * ".heapsnapshot"))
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
