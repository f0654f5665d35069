# Julia's TOML parser reads the project files of the standard library. With an argument, that costs
# so many more steps, as a regression would.
using TOML

const steps = length(ARGS) > 0 ? parse(Int, ARGS[1]) : 0
const rounds = length(ARGS) > 1 ? parse(Int, ARGS[2]) : 1000

@noinline function planted(steps)
    hash = 1.0
    for i in 1:steps
        hash = hash * 0.999 + 1 / i
    end
    hash
end

paths = filter(isfile, joinpath.(readdir(Sys.STDLIB; join = true), "Project.toml"))
texts = read.(paths, String)
for _ in 1:rounds, text in texts
    TOML.parse(text)
end
exit(planted(steps) > 0 ? 0 : 1)
