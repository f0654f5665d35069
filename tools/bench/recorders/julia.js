import { join } from "node:path";
import { profpipe } from "../measure.js";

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

function recordCase(name, rounds, ...flags) {
  const plain = ["julia", "--startup-file=no", "-e", WORK, rounds];
  return {
    name,
    prepare: (_, folder) => ({
      plain,
      recorded: profpipe("record", ...flags, "-o", join(folder, "capture"), "--", ...plain),
    }),
  };
}

export const cases = [
  recordCase("record-julia-cpu", "800"),
  recordCase("record-julia-allocations", "25", "--allocations"),
];
