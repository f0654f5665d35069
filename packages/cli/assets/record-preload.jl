# `profpipe record` has Julia load this before the user's program. It defines nothing in `Main`.
# Under `-p` the workers load it too, and must not write over the capture.
Base.JLOptions().worker == 0 && @eval Module(:ProfpipeRecord) begin
    # The user's load path may leave out the standard library, where `Profile` is.
    push!(LOAD_PATH, "@stdlib")
    import Profile
    Base.include(@__MODULE__, pop!(ENV, "PROFPIPE_JULIA_SCRIPT"))
    pop!(LOAD_PATH)

    const mode, sampling, capture = String.(split(pop!(ENV, "PROFPIPE_JULIA_RECORD"), ' '; limit = 3))

    # Exit hooks run after an error, `exit` and a signal too. The first one added runs last.
    atexit() do
        if mode == "cpu"
            Profile.stop_timer()
            Profpipe.save_cpu(capture)
        else
            Profile.Allocs.stop()
            Profpipe.save_allocs(capture; sample_rate = parse(Float64, sampling))
        end
    end

    if mode == "cpu"
        # Five times Julia's usual buffer. Its pages cost nothing until they are used.
        Profile.init(; n = 5 * 10^7, delay = parse(Float64, sampling))
        Profile.start_timer()
    else
        Profile.Allocs.start(; sample_rate = parse(Float64, sampling))
    end
end
