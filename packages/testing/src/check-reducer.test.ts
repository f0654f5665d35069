import { createReducer, valueOf } from "@profpipe/core";
import { catchError, EMPTY, filter, map, Observable, pipe, repeat, tap } from "rxjs";
import { expect, test } from "vitest";
import { checkReducer } from "./index.js";

const columns = [
  { key: "self", title: "self", unit: "count" },
  { key: "name", title: "name" },
];

/** Self weight by function. */
function bySelf({
  keyOf = (event) => event.stack?.frame.func.name,
  newMap = () => new Map(),
} = {}) {
  return createReducer(() => {
    const sums = newMap();
    return {
      add(event) {
        const key = keyOf(event) ?? "(none)";
        sums.set(key, (sums.get(key) ?? 0) + valueOf(event, event.origin.defaultMetric));
      },
      report() {
        const rows = [...sums].map(([name, self]) => ({ name: String(name), self }));
        return { kind: "table", origins: [], columns, rows };
      },
    };
  });
}

function objectAsMap() {
  const sums = {};
  return {
    get: (key) => sums[key],
    set: (key, value) => (sums[key] = value),
    [Symbol.iterator]: () => Object.entries(sums).values(),
  };
}

const depthOf = (stack) => (stack ? 1 + depthOf(stack.parent) : 0);
const shared = new Map();
const changing = (change) =>
  pipe(
    bySelf(),
    map((report) => ({ ...report, ...change(report) })),
  );

test("passes a sound reducer", async () => {
  await expect(checkReducer(bySelf())).resolves.toBeUndefined();
});

test.each([
  ["emits two reports", "report", pipe(bySelf(), repeat(2))],
  ["leaves out the origins", "report", changing(() => ({ origins: undefined }))],
  [
    "names a column that no row has",
    "report",
    changing(() => ({ columns: [{ key: "x", title: "x" }] })),
  ],
  [
    "writes to events",
    "report",
    pipe(
      tap((event) => (event.stack = null)),
      bySelf(),
    ),
  ],
  ["counts on a stack", "report", bySelf({ keyOf: (event) => event.stack.frame.func.name })],
  ["keeps state between runs", "reuse", bySelf({ newMap: () => shared })],
  ["keys an object by names", "names", bySelf({ newMap: objectAsMap })],
  ["matches frames by identity", "merge", bySelf({ keyOf: (event) => event.stack?.frame })],
  ["recurses", "depth", bySelf({ keyOf: (event) => depthOf(event.stack) })],
  ["counts on a first row", "empty", changing(({ rows }) => ({ largest: rows[0].self }))],
  [
    "swallows errors",
    "errors",
    pipe(
      catchError(() => EMPTY),
      bySelf(),
    ),
  ],
  [
    "does not unsubscribe",
    "cancellation",
    (source) =>
      new Observable(
        (sink) =>
          void source.pipe(bySelf()).subscribe({
            next: (report) => sink.next(report),
            error: (error) => sink.error(error),
            complete: () => sink.complete(),
          }),
      ),
  ],
])("fails a reducer that %s", async (_, check, reducer) => {
  await expect(checkReducer(reducer)).rejects.toMatchObject({ failures: [{ check }] });
});

test("gives a reducer only the kinds that it takes", async () => {
  const ofSamples = pipe(
    filter((event) => event.values[0] > 0),
    bySelf(),
  );
  await expect(checkReducer(ofSamples)).rejects.toThrow("pass { kinds }");
  await expect(checkReducer(ofSamples, { kinds: ["sample"] })).resolves.toBeUndefined();
});
