# `profpipe record` has Julia load this before the user's program. It defines nothing in `Main`.
@eval Module(:ProfpipeRecord) begin
    # The user's load path may leave out the standard library, where `Profile` is.
    push!(LOAD_PATH, "@stdlib")
    import Profile
    Base.include(@__MODULE__, pop!(ENV, "PROFPIPE_JULIA_SCRIPT"))
    pop!(LOAD_PATH)
    delete!(ENV, "PROFPIPE_JULIA_PRELOAD")

    const settings = split(pop!(ENV, "PROFPIPE_JULIA_RECORD"), ' '; limit = 3)
    const kind = String(settings[1])
    const is_cpu = kind != "allocations"
    if kind == "wall" && VERSION < v"1.12"
        println(stderr, "profpipe: recording waits needs Julia 1.12, and this is ", VERSION)
        exit(2)
    end
    const sampling = parse(Float64, settings[2])
    const capture = String(settings[3])
    const folder = dirname(capture)

    const before = Ref{is_cpu ? Profpipe.Clocks : Tuple{Int64,Base.GC_Num}}()

    # A process has one profiler of each kind. The script may use it, but that costs us samples.
    const is_shared = Ref(false)
    const world = Base.get_world_counter()
    function share(f, args...; options...)
        is_shared[] = true
        return Base.invoke_in_world(world, f, args...; options...)
    end
    if is_cpu
        Profile.clear() = share(Profile.clear)
        function Profile.init(n::Integer, delay::Real; options...)
            # This frees the buffer, to which the sampler must not be writing.
            was_running = Profile.is_running()
            was_running && (Profile.stop_timer(); Libc.systemsleep(0.05))
            share(Profile.init, n, delay; options...)
            was_running && Profpipe.start_timer(kind == "wall")
            return
        end
    else
        Profile.Allocs.clear() = share(Profile.Allocs.clear)
        Profile.Allocs.stop() = share(Profile.Allocs.stop)
    end

    function has_had_workers()
        id = Base.PkgId(Base.UUID("8ba89e20-285c-5b6f-9357-94700520ee1b"), "Distributed")
        Distributed = get(Base.loaded_modules, id, nothing)
        return Distributed !== nothing && (Distributed.nprocs() > 1 || !isempty(Distributed.map_del_wrkr))
    end

    Base.include(@__MODULE__, joinpath(@__DIR__, "record-memory.jl"))

    function start(sampling)
        reading_count[], readings_began[], is_ticking[] = 0, time_ns(), true
        tick(Tick(ticks[]))
        first_tick[] = ticks[]
        # Five times Julia's usual buffer. Its pages cost nothing until they are used.
        is_cpu && Profile.init(; n = 5 * 10^7, delay = sampling)
        before[] = is_cpu ? Profpipe.start_cpu(kind == "wall") : Profpipe.start_allocs(sampling)
        is_shared[] = false
    end

    # On a signal, Julia runs exit hooks on top of whatever it was doing. If that was compiling, a
    # hook that needs the compiler waits for ever. So names are then plain, and a rehearsal has
    # compiled the rest beforehand.
    function finish(status::Cint)
        was_shared = is_shared[]
        is_ticking[] = false
        account = is_cpu ? Profpipe.stop_cpu(before[]) : Profpipe.stop_allocs(before[], ticks[] - first_tick[])
        add_reading()
        for i in 1:reading_count[]
            push!(account.memory, (readings[1, i], readings[2, i], readings[3, i]))
        end
        was_shared && isempty(account.gaps) && push!(account.gaps, "shared")
        plain = 128 <= status < 160 # 128, or in older versions 128 plus the signal
        # The program may have emptied the folder for temporary files.
        Sys.isunix() && ccall(:mkdir, Cint, (Cstring, Cuint), folder, 0o700)
        is_cpu && return Profpipe.save_cpu(capture; plain, account, kind)
        # The workers' CPU time is in the totals, but nobody has counted their allocations.
        !plain && has_had_workers() && push!(account.gaps, "workers")
        Profpipe.save_allocs(capture; sample_rate = sampling, plain, account)
    end
    # Julia passes the status from 1.9 on.
    finish() = finish(Cint(0))

    function rehearse()
        start(is_cpu ? 0.001 : 1.0)
        is_cpu ? Libc.systemsleep(0.02) : Base.donotdelete(zeros(2))
        GC.gc(false)
        finish(Cint(130))
        rm(capture)
        Profile.clear()
    end

    precompile(finish, (Cint,))
    rehearse()
    # Exit hooks run after an error, `exit` and a signal too. The first one added runs last.
    atexit(finish)
    start(sampling)
end
