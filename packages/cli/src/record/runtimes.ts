import { createReadStream } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { ProfpipeError } from "@profpipe/core";
import { julia } from "./julia.js";
import { node } from "./node.js";
import type { Runtime } from "./runtime.js";

const RUNTIMES: readonly Runtime[] = [node, julia];

/** These are Node.js scripts too, but the capture would be of them, not of what they start. */
const LAUNCHERS = /^(npm|npx|pnpm|pnpx|yarn|corepack|nodemon|tsx)$/;

/** The runtime of an executable, by its name or by the `#!` line of a script. */
export async function runtimeOf(program: string): Promise<Runtime> {
  const name = nameOf(program);
  const named = RUNTIMES.find(({ executable }) => executable.test(name));
  if (named) return named;
  if (LAUNCHERS.test(name)) {
    throw new ProfpipeError("usage", `${name} runs your program in another process`, {
      hint: "Give the command that it would run, as in: profpipe record -- node app.js",
    });
  }
  const interpreter = (await interpreterLine(program)).split(/\s+/).map(nameOf);
  const scripted = RUNTIMES.find(
    (each) => each.runsScripts && interpreter.some((word) => each.executable.test(word)),
  );
  if (scripted) return scripted;
  const known = RUNTIMES.map((runtime) => runtime.name).join(" or ");
  throw new ProfpipeError("usage", `cannot record "${program}", which is not ${known}`, {
    hint: "Name the runtime, as in: profpipe record -- node app.js. For other programs, `profpipe formats` says how to capture.",
  });
}

function nameOf(path: string): string {
  return basename(path).replace(/\.(exe|cmd)$/i, "");
}

/** What follows `#!` in the file that the system would run; empty if there is none. */
async function interpreterLine(program: string): Promise<string> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = program.includes("/") ? [program] : folders.map((folder) => join(folder, program));
  for (const path of paths) {
    const head = await text(createReadStream(path, { end: 255 })).catch(() => undefined);
    if (head !== undefined) return /^#!(.*)/.exec(head)?.[1] ?? "";
  }
  return "";
}
