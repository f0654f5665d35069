import { framesOf, type ProfileEvent, read, type ReadOptions } from "@profpipe/core";
import { everyImporter } from "./captures.js";

function keyOf(event: ProfileEvent) {
  const frames = framesOf(event.stack).map(({ func, line }) => [func.name, func.file, line]);
  const key = [event.origin.name, frames, Object.entries(event.labels).sort()];
  if (event.kind === "sample") return key;
  if (event.kind === "allocation") return [...key, event.type, event.action];
  const { heap, index } = event;
  const held = heap.edges.targets.subarray(heap.edges.first[index], heap.edges.first[index + 1]);
  const ids = Array.from(held, (target) => heap.id(target)).sort();
  return [...key, event.class, heap.id(index), heap.name(index), ids];
}

/** What detecting and reading `data` gives, in a form that does not depend on the events' order. */
export async function outcomeOf(data: string | Uint8Array, options?: ReadOptions) {
  const reading = read({ name: "input", data: Buffer.from(data) }, everyImporter(), options);
  const sums = new Map<string, number[]>();
  await reading.forEach((event) => {
    const key = JSON.stringify(keyOf(event));
    const values = event.kind === "sample" ? event.values : [event.count, event.bytes];
    const added = values.map((value, i) => value + (sums.get(key)?.[i] ?? 0));
    sums.set(key, added);
  });
  const [{ origin, warnings, partial }] = reading.captures;
  const rows = [...sums].map((row) => row.join(" ")).sort();
  return { format: origin.format, rows, partial, warnings: warnings.map(({ code }) => code) };
}
