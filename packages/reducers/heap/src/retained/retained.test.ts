import { type Heap, labelOf } from "@profpipe/core";
import { samples } from "@profpipe/testing";
import { EMPTY, filter, lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { chain, Code, eventsOf, sketch, times } from "../../test/heaps.js";
import { retained, type RetainedOptions } from "../index.js";

class Session {
  data = { size: 900 };
}

const run = (heap: Heap | Heap[], options?: RetainedOptions) =>
  lastValueFrom(eventsOf(heap).pipe(retained(options)));

test("a diamond belongs to its top, and a weak edge retains nothing", async () => {
  const shared = { size: 1000 };
  const ghost = { size: 7 };
  const report = await run(
    sketch({ top: { a: { shared }, b: { shared }, w: new WeakRef(ghost) } }),
  );
  expect(report.rows.map(({ path, self, retained }) => [path, self, retained])).toEqual([
    ["top", 100, 1300],
    ["top.a.shared", 1000, 1000],
    ["top.a", 100, 100],
    ["top.b", 100, 100],
  ]);
  expect(report.rows.map(({ dominator }) => dominator).slice(0, 2)).toEqual([
    null,
    report.rows[0].id,
  ]);
  expect(report.unreachable).toEqual({ count: 1, bytes: ghost.size });
});

test("a limit keeps the largest rows and counts the rest", async () => {
  const report = await run(sketch({ a: times(5000, (size) => ({ size })) }), { limit: 3 });
  expect(report.rows.slice(1).map(({ self }) => self)).toEqual([4999, 4998]);
  expect(report.omitted).toBe(4998);
});

test("by holder, containers come first and their ancestors not at all", async () => {
  const sessions = times(100, () => new Session());
  const app = { server: { state: { sessions } }, jobs: chain(300), code: new Code({ size: 9000 }) };
  const { rows } = await run(sketch({ app }), { by: "holder" });
  expect(rows.map(({ path, holds, contents }) => [path, holds, contents])).toEqual([
    ["app.server.state.sessions", 100_100, "100 × Session"],
    ["app.jobs", 30_000, "299 × Object"],
    ["app", 9100, "Object"],
  ]);
});

test("by holder, many small objects with two holders make one row", async () => {
  const sessions = times(1000, () => new Session());
  const { rows } = await run(sketch({ byAge: sessions, byName: [...sessions] }), { by: "holder" });
  expect(rows[0]).toMatchObject({ path: "byAge[*]", count: 1000, retained: 1_000_000 });
});

test("a filter selects rows and changes no size", async () => {
  const heap = sketch({ a: [new Session()] });
  const sessions = eventsOf(heap).pipe(filter((event) => labelOf(event, "class") === "Session"));
  const report = await lastValueFrom(sessions.pipe(retained()));
  expect(report.rows).toMatchObject([{ name: "Session", retained: 1000 }]);
  expect(report.reachable).toEqual({ count: 3, bytes: 1100 });
});

test.each(["object", "holder", "class"])("by %s, strings stay private", async (by) => {
  const heap = sketch({ a: { token: "hunter2".repeat(100) } });
  expect(JSON.stringify(await run(heap, { by }))).not.toContain("hunter2");
});

test("strings are shown on request", async () => {
  const { rows } = await run(sketch({ a: { token: "hunter2" } }), { showStrings: true });
  expect(rows[1].text).toBe("hunter2");
});

test.each(["object", "holder", "class"])("by %s, no events give no rows", async (by) => {
  const report = await lastValueFrom(EMPTY.pipe(retained({ by })));
  expect(report).toMatchObject({ rows: [], reachable: { count: 0, bytes: 0 } });
});

test("two heaps, a profile and a frame key are refused", async () => {
  await expect(run([sketch({ a: {} }), sketch({ b: {} })])).rejects.toMatchObject({
    code: "incompatible",
  });
  await expect(lastValueFrom(samples("main 1").pipe(retained()))).rejects.toThrow(
    /not a heap dump/,
  );
  expect(() => retained({ by: "line" })).toThrow(/cannot be grouped by "line"/);
});

test("the runtime's own objects have rows only on request, and always retain", async () => {
  const heap = sketch({ all: new Code({ session: new Session() }) });
  const report = await run(heap, { by: "class", internal: false });
  expect(report.rows.map(({ name }) => name)).toEqual(["Session", "Object"]);
  expect(report.notes).toEqual([expect.stringContaining("Not listed: 100 B")]);
  const { rows } = await run(heap, { by: "class", internal: true });
  expect(rows[0]).toMatchObject({ name: "Code", retained: 1100 });
});

test("`under` lists one level of the dominator tree, and `explain` adds each row's `why`", async () => {
  const shared = { size: 1000 };
  const heap = sketch({ top: { a: { shared, own: {} }, b: { shared } } });
  const paths = ({ rows }) => rows.map(({ path }) => path);
  const top = await run(heap, { under: "roots" });
  expect(paths(top)).toEqual(["top"]);
  const below = await run(heap, { under: top.rows[0].id, explain: true });
  expect(paths(below)).toEqual(["top.a.shared", "top.a", "top.b"]);
  expect(below.rows[0].why.related[1].rows).toMatchObject([{ path: "top.b" }]);
  expect(paths(await run(heap, { above: below.rows[0].id }))).toEqual(["top", "top.a.shared"]);
  await expect(run(heap, { under: "nothing" })).rejects.toMatchObject({ code: "usage" });
});
