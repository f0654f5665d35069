import { createRandom } from "../../random.js";

const TYPES = ["Vector{Float64}", "String", "Dict{Symbol, Any}", "Main.Record"];

/** Julia allocation results of about `size` bytes on 2,000 distinct stacks, in pieces of text. */
export function* juliaJson(size) {
  const random = createRandom(2);
  const frames = Array.from({ length: 600 }, (_, i) =>
    JSON.stringify({
      func: `step${i}`,
      file: `/home/user/project/src/module${i % 30}.jl`,
      line: 1 + random.below(400),
      from_c: i % 3 === 0,
      inlined: i % 5 === 1,
      pointer: `0x00007f3a${(0x1000_0000 + i * 64).toString(16)}`,
      signature: i % 3 === 0 ? null : `step${i}(state::State, dt::Float64)`,
      package: "",
      short_file: `src/module${i % 30}.jl`,
    }),
  );
  const stacks = Array.from({ length: 2000 }, () =>
    Array.from({ length: 20 + random.below(40) }, () => random.pick(frames)).join(","),
  );

  yield '{"sample_rate":1.0,"allocs":[\n';
  for (let written = 0, i = 0; written < size; i++) {
    const fields = `"type":"${random.pick(TYPES)}","size":${16 * (1 + random.below(64))},"task":"0x7f00"`;
    const record = `${i > 0 ? ",\n" : ""}{${fields},"timestamp":${i},"stacktrace":[${random.pick(stacks)}]}`;
    written += record.length;
    yield record;
  }
  yield "\n]}\n";
}
