# Records 200,000 allocations, then times fetching them and saving them, compilation included.
# Usage: julia julia-capture.jl PROFPIPE_JL FILE
using Profile
include(ARGS[1])

const KEPT = Ref{Any}()
@noinline allocate(i) = KEPT[] = isodd(i) ? Ref(i) : Ref(Float64(i))
@noinline descend(depth, i) = (depth == 0 ? allocate(i) : descend(depth - 1, i); KEPT[] = nothing)
work(count) = foreach(i -> descend(i % 50, i), 1:count)

work(10)
Profile.Allocs.@profile sample_rate = 1 work(200_000)
fetching = @elapsed results = Profile.Allocs.fetch()
saving = @elapsed Profpipe.save_allocs(ARGS[2], results; sample_rate = 1)
frames = sum(alloc -> length(alloc.stacktrace), results.allocs)
println("[$(length(results.allocs)), $frames, $fetching, $saving]")
