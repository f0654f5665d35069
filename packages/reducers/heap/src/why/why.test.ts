import type { Heap, Table } from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { chain, eventsOf, sketch, times } from "../../test/heaps.js";
import { why, type WhyOptions } from "../index.js";

class Session {
  data = { size: 900 };
}

const run = (heap: Heap, options: WhyOptions) => lastValueFrom(eventsOf(heap).pipe(why(options)));

test("groups like paths, largest first, with unreachable objects apart", async () => {
  const app = { current: new Session(), old: times(3, () => new Session()) };
  const { rows, count } = await run(sketch({ app }, [new Session()]), { class: "Session" });
  expect(count).toBe(5);
  expect(rows.map((row) => [row.path, row.count, row.retained])).toEqual([
    ["app.old[*]", 3, 3000],
    ["app.current", 1, 1000],
    ["(unreachable)", 1, 0],
  ]);
});

test.each([
  [1, ["app.old[*]"], 2],
  [2, ["app.old[*]", "app.current"], 1],
  [3, ["app.old[*]", "app.current", "(unreachable)"], undefined],
])("a limit of %i counts the unreachable as the last row", async (limit, paths, expected) => {
  const app = { current: new Session(), old: times(3, () => new Session()) };
  const { rows, omitted } = await run(sketch({ app }, [new Session()]), {
    class: "Session",
    limit,
  });
  expect([rows.map((row) => row.path), omitted]).toEqual([paths, expected]);
});

test("one object gets each step, and its other strong holders", async () => {
  const session = new Session();
  Object.assign(session.data, { owner: session });
  const app = { weak: new WeakRef(session), near: { session }, far: { list: [session] } };
  const heap = sketch({ app });
  const { id } = (await run(heap, { class: "Session" })).rows[0];
  const { rows, related } = await run(heap, { id: `@${id}` });
  expect(rows).toMatchObject([{ path: "app.near.session" }]);
  const [steps, holders] = related as Table[];
  expect(steps.rows).toMatchObject(["app", "near", "session"].map((reference) => ({ reference })));
  expect(holders.rows).toMatchObject([{ path: "app.far.list", reference: "[*]" }]);
});

test("a long way loses its middle", async () => {
  let list: object = new Session();
  for (let link = 0; link < 1000; link++) list = { next: list };
  const { related } = await run(sketch({ list, other: chain(2) }), { class: "Session" });
  expect(related?.[0]).toMatchObject({ rows: { length: 30 }, notes: ["971 steps are left out."] });
});

test("a closure is found by its name", async () => {
  const heap = sketch({ app: [{ title: "onTick (game.lua:3)" }] });
  const { rows } = await run(heap, { class: "onTick" });
  expect(rows).toMatchObject([{ path: "app[*]{onTick (game.lua:3)}" }]);
});

test("strings stay private unless asked for", async () => {
  const heap = sketch({ app: { token: "hunter2" } });
  expect(JSON.stringify(await run(heap, { type: "string" }))).not.toContain("hunter2");
  expect((await run(heap, { type: "string", showStrings: true })).rows[0].text).toBe("hunter2");
});

test("no match is an error that suggests what there is", async () => {
  const heap = sketch({ app: new Session() });
  await expect(run(heap, { class: "session" })).rejects.toThrow(/try one of: Session\.$/);
  await expect(run(heap, { id: "0x0" })).rejects.toThrow(/no object has the id "0x0"/);
});

test("a class is found without its module and parameters, unless one has just that name", async () => {
  const instanceOf = (name: string) => new { [name]: class {} }[name]();
  const app = { a: instanceOf("Base.Dict{Int64, Any}"), b: instanceOf("Base.IdDict{Any, Any}") };
  const paths = async (roots, name) =>
    (await run(sketch(roots), { class: name })).rows.map(({ path }) => path);
  expect(await paths({ app }, "Dict")).toEqual(["app.a"]);
  expect(await paths({ app }, "Base.IdDict")).toEqual(["app.b"]);
  expect(await paths({ app, own: instanceOf("Dict") }, "Dict")).toEqual(["own"]);
});

test("like holders share a row, so that a crowd hides no other", async () => {
  const session = new Session();
  const app = {
    session,
    rooms: times(25, () => ({ member: session })),
    z: { y: { x: { session } } },
  };
  const { related } = await run(sketch({ app }), { class: "Session", references: true });
  expect(related[1].rows).toMatchObject([
    { count: 25, path: "app.rooms[*]", reference: "member" },
    { count: 1, path: "app.z.y.x", reference: "session" },
  ]);
  expect(related[2].rows).toMatchObject([{ reference: "data", retained: 900 }]);
});
