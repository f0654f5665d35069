import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isProfpipeError, read } from "@profpipe/core";
import { tap } from "rxjs";
import { createRandom } from "../random.js";
import { mutate } from "./mutate.js";
import { PIPELINES } from "./pipelines.js";
import { importers as allImporters } from "./targets.js";

function checkFigures(event) {
  const figures = event.kind === "sample" ? event.values : [event.bytes, event.count];
  if (!figures.every(Number.isFinite)) throw new Error(`an event has the figures ${figures}`);
}

async function* inChunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

/** The damaged input that `seed` stands for. */
export function inputOf(target, seed) {
  return mutate(target.bytes, createRandom(seed));
}

/** Reads one damaged input. Gives "result" or an error's code, and throws for anything else. */
export async function attempt(target, seed, importers = allImporters) {
  const random = createRandom(~seed);
  const format = random.pick([target.format, target.format, undefined]);
  const partial = random.next() < 0.3;
  const bytes = inputOf(target, seed);
  let source = inChunks(bytes, random.pick([bytes.length, 64 + random.below(4000)]));
  let { options } = target;

  const folder = target.option && mkdtempSync(join(tmpdir(), "profpipe-fuzz-"));
  try {
    if (folder) {
      source = target.path;
      options = { [target.option]: join(folder, "damaged") };
      writeFileSync(options[target.option], bytes);
    }
    const events = read(source, importers, { format, partial, options });
    const sound = read(target.path, importers, { format: target.format, options: target.options });
    await random.pick(PIPELINES[target.kind])(events.pipe(tap(checkFigures)), sound, random);
    return "result";
  } catch (error) {
    // "plugin" is the code for a plugin's own exception, which is a bug and not a diagnosis.
    if (isProfpipeError(error) && error.code !== "plugin") return error.code;
    throw new Error(`${target.name}, seed ${seed}: ${error.message}`, { cause: error });
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
}
