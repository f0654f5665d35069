import { bySection, collectStacks, toBytes } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { html } from "@profpipe/exporter-html";
import { json } from "@profpipe/exporter-json";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { text } from "@profpipe/exporter-text";
import { callers } from "@profpipe/reducer-callers";
import { diff, diffTable } from "@profpipe/reducer-diff";
import { flat } from "@profpipe/reducer-flat";
import { leaks, ownership, retained } from "@profpipe/reducer-heap";
import { ledger } from "@profpipe/reducer-ledger";
import { foldRecursion } from "@profpipe/reducer-recursion";
import { annotatedSource, listing } from "@profpipe/reducer-source";
import { chart, timeline } from "@profpipe/reducer-timeline";
import { tree } from "@profpipe/reducer-tree";
import { sourceMaps } from "@profpipe/source-maps";
import { concat, lastValueFrom, map } from "rxjs";

// What a damaged file gets past its importer must not break what comes after it either. Each
// pipeline takes the damaged events, those of the sound file, and a source of random numbers.

const table = (events) => toBytes(events.pipe(bySection(() => flat())), text({ width: 80 }));

function callTree(events) {
  const reducer = bySection(() => tree());
  return toBytes(events.pipe(ownership(), foldRecursion(), reducer), json());
}

async function convert(events, _sound, random) {
  const exporter = random.pick([pprof, speedscope, folded, html])();
  const reducer = bySection(() => collectStacks(exporter.collect));
  const { sections } = await lastValueFrom(events.pipe(ownership(), reducer));
  if (sections.length > 0) await toBytes(sections[0], exporter);
}

async function compare(events, sound) {
  const changes = await lastValueFrom(events.pipe(diff(sound)));
  await toBytes(diffTable(changes), text());
}

const moments = (events) => toBytes(events.pipe(timeline(), map(chart)), text());
const lines = (events) =>
  toBytes(events.pipe(sourceMaps(), annotatedSource(), map(listing)), text());
const calls = (events) => toBytes(events.pipe(callers(/./)), text());
const balance = (events) => toBytes(events.pipe(ledger()), text());
const holders = (events) => toBytes(events.pipe(retained()), json());
const growth = (events, sound) => toBytes(concat(sound, events).pipe(leaks()), text());

/** The pipelines that suit a kind of event. */
export const PIPELINES = {
  sample: [table, callTree, convert, compare, moments, lines, calls],
  allocation: [table, callTree, convert, compare, balance, lines],
  "heap-object": [table, callTree, convert, compare, holders, growth],
};
