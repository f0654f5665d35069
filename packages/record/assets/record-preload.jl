# `profpipe record` has Julia load this before the user's program. It defines nothing in `Main`.
@eval Module(:ProfpipeRecord) begin
    # The user's load path may leave out the standard library, where `Profile` is.
    push!(LOAD_PATH, "@stdlib")
    import Profile
    Base.include(@__MODULE__, pop!(ENV, "PROFPIPE_JULIA_SCRIPT"))
    pop!(LOAD_PATH)
    delete!(ENV, "PROFPIPE_JULIA_PRELOAD")

    const settings = split(pop!(ENV, "PROFPIPE_JULIA_RECORD"), ' '; limit = 3)
    const is_cpu = settings[1] == "cpu"
    const sampling = parse(Float64, settings[2])
    const capture = String(settings[3])
    const folder = dirname(capture)

    function start(sampling)
        if is_cpu
            # Five times Julia's usual buffer. Its pages cost nothing until they are used.
            Profile.init(; n = 5 * 10^7, delay = sampling)
            Profile.start_timer()
        else
            Profile.Allocs.clear()
            Profile.Allocs.start(; sample_rate = sampling)
        end
    end

    # On a signal, Julia runs exit hooks on top of whatever it was doing. If that was compiling, a
    # hook that needs the compiler waits for ever. So names are then plain, and a rehearsal has
    # compiled the rest beforehand.
    function finish(status::Cint)
        is_cpu ? Profile.stop_timer() : Profile.Allocs.stop()
        plain = 128 <= status < 160 # 128, or in older versions 128 plus the signal
        # The program may have emptied the folder for temporary files.
        Sys.isunix() && ccall(:mkdir, Cint, (Cstring, Cuint), folder, 0o700)
        is_cpu && return Profpipe.save_cpu(capture; plain)
        Profpipe.save_allocs(capture; sample_rate = sampling, plain)
    end
    # Julia passes the status from 1.9 on.
    finish() = finish(Cint(0))

    function rehearse()
        start(is_cpu ? 0.001 : 1.0)
        is_cpu ? Libc.systemsleep(0.02) : Base.donotdelete(zeros(2))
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
