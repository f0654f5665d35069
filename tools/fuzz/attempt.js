import { bySection, collectStacks, isProfpipeError, read, toBytes } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { html } from "@profpipe/exporter-html";
import { json } from "@profpipe/exporter-json";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { text } from "@profpipe/exporter-text";
import { flat } from "@profpipe/reducer-flat";
import { ownership } from "@profpipe/reducer-heap";
import { ledger } from "@profpipe/reducer-ledger";
import { foldRecursion } from "@profpipe/reducer-recursion";
import { tree } from "@profpipe/reducer-tree";
import { lastValueFrom, tap } from "rxjs";
import { createRandom } from "../random.js";
import { mutate } from "./mutate.js";
import { importers } from "./targets.js";

/** What a damaged file gets past its importer must not break what comes after it either. */
const PIPELINES = [
  (events) => toBytes(events.pipe(bySection(() => flat())), text({ width: 80 })),
  (events) =>
    toBytes(
      events.pipe(
        ownership(),
        foldRecursion(),
        bySection(() => tree()),
      ),
      json(),
    ),
  (events) => toBytes(events.pipe(ledger()), text()),
  async (events, random) => {
    const exporter = random.pick([pprof, speedscope, folded, html])();
    const reducer = bySection(() => collectStacks(exporter.collect));
    const { sections } = await lastValueFrom(events.pipe(ownership(), reducer));
    await toBytes(sections[0], exporter);
  },
];

function checkFigures(event) {
  const figures = event.kind === "sample" ? event.values : [event.bytes, event.count];
  if (!figures.every(Number.isFinite)) throw new Error(`an event has the figures ${figures}`);
}

/** The damaged input that `seed` stands for. */
export function inputOf(target, seed) {
  return mutate(target.bytes, createRandom(seed));
}

/** Reads one damaged input. Gives "result" or an error's code, and throws for anything else. */
export async function attempt(target, seed) {
  const random = createRandom(~seed);
  const format = random.pick([target.format, target.format, undefined]);
  const events = read(inputOf(target, seed), importers, { format, partial: random.next() < 0.3 });
  try {
    await random.pick(PIPELINES)(events.pipe(tap(checkFigures)), random);
    return "result";
  } catch (error) {
    // "plugin" is the code for a plugin's own exception, which is a bug and not a diagnosis.
    if (isProfpipeError(error) && error.code !== "plugin") return error.code;
    throw new Error(`${target.name}, seed ${seed}: ${error.message}`, { cause: error });
  }
}
