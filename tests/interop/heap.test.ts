import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const folder = scratchFolder();
const ADDED = 500;

/** Runs a program that writes two snapshots, and adds `ADDED` entries to each leak between them. */
function snapshotsOf(command: string[], name: string, program: string) {
  writeFileSync(join(folder, name), program);
  const dumps = [1, 2].map((round) => join(folder, `${name}.${round}.heapsnapshot`));
  execFileSync(tool(command[0]), [...command.slice(1), name, ...dumps], { cwd: folder });
  return dumps;
}

const gainsOf = (rows: { path: string; gained: string }[]) =>
  Object.fromEntries(rows.map(({ path, gained }) => [path, gained]));
const countsOf = (rows: { path: string; count: number }[]) =>
  Object.fromEntries(rows.map(({ path, count }) => [path, count]));

describe("a snapshot from the current Node.js", () => {
  const program = `class Session { data = new Array(200).fill(0); render() {} }
    import { writeHeapSnapshot } from "node:v8";
    export const store = [];
    const app = (globalThis.app = { sessions: new Map(), recent: [], seen: new Set(), hooks: [], waiting: [] });
    async function request(session) {
      await new Promise((resolve) => app.waiting.push(resolve));
      return session;
    }
    let n = 0;
    for (const path of process.argv.slice(2)) {
      for (const end = n + ${ADDED}; n < end; n++) {
        app.sessions.set(n, new Session());
        app.recent[n % 50] = new Session();
        app.seen.add(["hunt", "er2", n].join(""));
        app.hooks.push(Session.prototype.render.bind(new Session()));
        request(new Session());
        store.push(new Session());
      }
      writeHeapSnapshot(path);
    }`;
  let dumps: string[];
  beforeAll(() => void (dumps = snapshotsOf(["node-current"], "app.mjs", program)));

  test("leaks names the planted holders and no other", () => {
    const { rows } = profpipeJson(["leaks", ...dumps]);
    const short = rows.map((row) => ({ ...row, path: row.path.replace("globalThis.", "") }));
    expect(gainsOf(short)).toEqual({
      "app.sessions": `${ADDED} × Session`,
      store: `${ADDED} × Session`,
      "app.seen": `${ADDED} × string`,
      "app.hooks": `${ADDED} × bound render (app.mjs:1)`,
      "app.waiting": `${ADDED} × closure`,
    });
  });

  test("why names the call that waits", () => {
    const { rows } = profpipeJson(["why", dumps[1], "Session"]);
    expect(countsOf(rows)).toMatchObject({
      "globalThis.app.sessions[*]": 2 * ADDED,
      "globalThis.app.recent[*]": 50,
      "globalThis.app.waiting[*]{request (app.mjs:5)}[*]": 2 * ADDED,
    });
  });

  test("strings stay private", () => {
    const args = ["retained", dumps[1], "--json"];
    expect(profpipe([...args, "--show-strings"]).stdout).toContain("hunter2");
    expect(profpipe(args).stdout.includes("hunter2")).toBe(false);
  });
});

describe("a snapshot from Julia", () => {
  const program = `
    using Profile
    mutable struct Session; data::Vector{Float64}; end
    Session() = Session(zeros(200))
    mutable struct App; sessions::Dict{Int,Session}; recent::Vector{Session}; seen::Set{String}; end
    const APP = App(Dict(), [Session() for _ in 1:50], Set())
    module Audit; trail = Any[]; end
    function visit(n)
        APP.sessions[n] = Session()
        APP.recent[n % 50 + 1] = Session()
        push!(APP.seen, string("hunt", "er2", n))
        push!(Audit.trail, (at = n, session = Session()))
    end
    for (round, path) in enumerate(ARGS)
        foreach(visit, (1:${ADDED}) .+ round * ${ADDED})
        GC.gc()
        Profile.take_heap_snapshot(path; redact_data = false)
    end`;
  let dumps: string[];
  beforeAll(() => void (dumps = snapshotsOf(["julia", "--startup-file=no"], "app.jl", program)));

  test("leaks names the planted holders and no other", () => {
    expect(gainsOf(profpipeJson(["leaks", ...dumps]).rows)).toEqual({
      "Main.APP.sessions": `${ADDED} × Main.Session`,
      "Main.APP.seen": `${ADDED} × String`,
      "Main.Audit.trail": expect.stringContaining(`${ADDED} × NamedTuple`),
    });
  });

  test("why spells paths as the program does", () => {
    expect(countsOf(profpipeJson(["why", dumps[1], "Session"]).rows)).toEqual({
      "Main.APP.sessions[*]": 2 * ADDED,
      "Main.APP.recent[*]": 50,
      "Main.Audit.trail[*].session": 2 * ADDED,
    });
  });

  test("strings that Julia has not redacted stay private", () => {
    const args = ["retained", dumps[1], "--focus", "^seen: ", "--json"];
    expect(profpipe([...args, "--show-strings"]).stdout).toContain("hunter2");
    expect(profpipe(args).stdout.includes("hunter2")).toBe(false);
  });
});
