import { recordCase } from "./record-case.js";

// Counts words, once to compile and then timed.
const WORK = `
function work(rounds)
    for _ in 1:rounds
        counts = Dict{String,Int}()
        for i in 1:20_000
            word = string("w", i * 7919 % 5000)
            counts[word] = get(counts, word, 0) + 1
        end
        sort!(collect(counts); by = last)
    end
end
work(1)
println(@elapsed work(parse(Int, ARGS[1])))`;

const julia = (rounds) => ["julia", "--startup-file=no", "-e", WORK, rounds];

export const cases = [
  recordCase("record-julia-cpu", julia("800")),
  recordCase("record-julia-allocations", julia("25"), "--allocations"),
];
