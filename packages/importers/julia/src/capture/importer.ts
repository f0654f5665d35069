import type { Importer, Input, Output } from "@profpipe/core";
import { type JuliaEvent, WHY_EMPTY } from "../profile.js";
import { juliaScript } from "../script.js";
import { MAGIC } from "./header.js";
import { CaptureReader } from "./reader.js";
import { runtime } from "../runtime.js";

const HEADER = new RegExp(`^[ \\t]*${MAGIC}[ \\t]+\\d`, "m");

/** Reads the allocation and CPU profiles that `Profpipe.jl` saves. See {@link juliaScript}. */
export function juliaCapture(): Importer<JuliaEvent> {
  return {
    apiVersion: 1,
    name: "julia-capture",
    runtime,
    description: "Julia allocation or CPU profile, as saved by Profpipe.jl",
    howToCapture: [
      "For a whole script: profpipe record -- julia script.jl",
      "For a part, load Profpipe.jl, which has no dependencies and may be copied into your project:",
      `  include(${juliaString(pathOf(juliaScript))})`,
      '  Profpipe.allocs(() -> work(), "allocs.jlprofile"; sample_rate = 0.1)',
      '  Profpipe.cpu(() -> work(), "cpu.jlprofile")',
    ].join("\n"),
    whyEmpty: WHY_EMPTY,
    detect: (head) => HEADER.test(head.text),
    read,
  };
}

async function read(input: Input, out: Output): Promise<void> {
  const reader = new CaptureReader(input, out);
  // Each line waits for the next, since a last line that was cut could pass for a smaller number.
  let held = "";
  let heldNumber = 0;
  try {
    const { terminated } = await input.lines((line, number) => {
      reader.read(held, heldNumber);
      held = line;
      heldNumber = number;
    });
    if (terminated || reader.isWhole(held)) reader.read(held, heldNumber);
  } finally {
    reader.flush();
  }
  reader.finish();
}

/** A Windows path has no slash before its drive. */
function pathOf({ pathname }: URL): string {
  return decodeURIComponent(pathname).replace(/^\/(?=[A-Za-z]:)/, "");
}

function juliaString(text: string): string {
  return `"${text.replace(/["$\\]/g, "\\$&")}"`;
}
