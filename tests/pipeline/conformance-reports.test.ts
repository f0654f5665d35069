import { bySection, collectStacks, type Reducer, read, type Report } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { html } from "@profpipe/exporter-html";
import { json } from "@profpipe/exporter-json";
import {
  hashlinkLayout,
  heapstatLayout,
  juliaLayout,
  luauLayout,
  zigLayout,
} from "@profpipe/exporter-layouts";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { markdown, text } from "@profpipe/exporter-text";
import { julia } from "@profpipe/importer-julia";
import { luau } from "@profpipe/importer-luau";
import { zig } from "@profpipe/importer-zig";
import * as operators from "@profpipe/operators";
import { baseline, baselineFile, budget } from "@profpipe/reducer-budget";
import { callers } from "@profpipe/reducer-callers";
import { diff, diffTable, diffTree } from "@profpipe/reducer-diff";
import { flat } from "@profpipe/reducer-flat";
import { leaks, ownership, retained, why } from "@profpipe/reducer-heap";
import { ledger } from "@profpipe/reducer-ledger";
import { foldedTree, foldRecursion } from "@profpipe/reducer-recursion";
import { tree } from "@profpipe/reducer-tree";
import { sourceMaps } from "@profpipe/source-maps";
import { checkExporter, checkOperator, checkReducer, samples } from "@profpipe/testing";
import { concat, firstValueFrom, map, type Observable, pipe } from "rxjs";
import { describe, test } from "vitest";
import { root } from "../support/paths.js";

describe("operators", () => {
  test.each([
    ["hide", operators.hide("beta")],
    ["show", operators.show("beta")],
    ["hideInternal", operators.hideInternal()],
    ["own", operators.own()],
    ["own with a pattern", operators.own("beta")],
    ["labelRoot", operators.labelRoot("type")],
    ["labelLeaf", operators.labelLeaf("type")],
    ["stripPath", operators.stripPath("alpha")],
    ["estimate", operators.estimate()],
    ["ownership", ownership()],
    ["sourceMaps", sourceMaps()],
    ...["direct", "collapse", "flat", "flatc"].map((mode) => [mode, foldRecursion(mode)]),
  ])("%s passes the kit, and conserves weight", (_, operator) =>
    checkOperator(operator, { conservesWeight: true }),
  );

  test.each([
    ["focus", operators.focus("beta")],
    ["ignore", operators.ignore("beta")],
    ["showFrom", operators.showFrom("beta")],
    ["where", operators.where("type", "delta")],
    ["busy", operators.busy()],
    ["per", operators.per(4, "frame")],
  ])("%s passes the kit", (_, operator) => checkOperator(operator));
});

describe("reducers", () => {
  test.each([
    ["collectStacks", collectStacks()],
    ["flat", flat()],
    ["flat by line and type", flat({ by: ["line", "type"] })],
    ["flat by section", bySection((from) => flat({ from }))],
    ["tree", tree()],
    ["tree, inverted and by thread", tree({ inverted: true, by: ["thread", "function"] })],
    ["foldedTree", foldedTree()],
    ["foldRecursion, then flat", pipe(foldRecursion(), flat())],
    ["budget", budget({ max: 1 })],
    ["baseline", baseline()],
    ["callers", callers(/./)],
  ])("%s passes the kit", (_, reducer) => checkReducer(reducer));

  test.each([
    ["retained", retained()],
    ["retained by class", retained({ by: "class" })],
    ["why", why({ type: "object" })],
    ["ownership, then tree", pipe(ownership(), tree())],
    ["leaks", pipe(twice, leaks())],
  ])("%s passes the kit", (_, reducer) => checkReducer(reducer, { kinds: ["heap-object"] }));

  test("ledger passes the kit", () => checkReducer(ledger(), { kinds: ["allocation"] }));

  const changes = diff(samples("main;parse 3\nmain 1"), { metric: "samples" });
  test.each([
    ["diff", changes],
    [
      "diffTable",
      pipe(
        changes,
        map((each) => diffTable(each)),
      ),
    ],
    [
      "diffTree",
      pipe(
        changes,
        map((each) => diffTree(each)),
      ),
    ],
  ])("%s passes the kit", (_, reducer) => checkReducer(reducer, { kinds: ["sample"] }));
});

/** The kit's source is cold, so a second subscription is a second dump. */
function twice<E>(source: Observable<E>) {
  return concat(source, source);
}

describe("exporters", () => {
  test.each([text(), markdown(), json(), pprof(), speedscope(), folded(), html(), luauLayout()])(
    "$name passes the kit",
    (exporter) => checkExporter(exporter),
  );

  // These are views of particular reports.
  test.each([
    { exporter: heapstatLayout(), file: "luau/fixtures/tiny.json", reducer: flat() },
    {
      exporter: hashlinkLayout(),
      file: "julia/fixtures/hand.allocs.json",
      reducer: collectStacks(),
    },
    { exporter: juliaLayout(), file: "julia/fixtures/hand.allocs.json", reducer: foldedTree() },
    { exporter: zigLayout(), file: "zig/fixtures/small.report.txt", reducer: ledger() },
    { exporter: baselineFile(), file: "luau/fixtures/gc.out", reducer: baseline() },
  ])("$exporter.name passes the kit", async ({ exporter, file, reducer }) => {
    const events = read(`${root}/packages/importers/${file}`, [...luau(), ...julia(), ...zig()]);
    const report = await firstValueFrom(events.pipe(reducer as Reducer<Report>));
    await checkExporter(exporter, { reports: [report] });
  });
});
