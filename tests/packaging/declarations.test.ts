// A third party's plugins get what ours get by saying what they are, and queries have types.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { scratchFolder } from "../support/paths.js";
import { emptyProject, sh, tarballs } from "./outside.js";

const project = emptyProject(scratchFolder(), "third-party");
const write = (name: string, text: string) => writeFileSync(join(project, name), text);
const profpipe = (line: string) => sh(project, "node_modules/.bin/profpipe", ...line.split(" "));

beforeAll(() => {
  const packed = readdirSync(tarballs).map((name) => join(tarballs, name));
  sh(project, "npm", "install", "rxjs@7", "typescript@6.0", "@types/node@20", ...packed);
});

it("gives the top rows to an exporter for people, and all rows to any other", () => {
  write("many.folded", Array.from({ length: 40 }, (_, i) => `f${i} ${i + 1}\n`).join(""));
  write(
    "names.js",
    `import { encodeText } from "@profpipe/core";
     const names = (name, forPeople) => ({
       apiVersion: 1, name, forPeople, accepts: ["table"],
       export: ({ rows }) => encodeText([rows.map((row) => row.name).join()]),
     });
     export default [names("short", true), names("long")];`,
  );
  const rowsIn = (to: string) =>
    profpipe(`top many.folded --plugin ./names.js --to ${to}`).split(",");
  expect(rowsIn("short")).toEqual(Array.from({ length: 25 }, (_, i) => `f${39 - i}`));
  expect(rowsIn("long")).toHaveLength(40);
});

it("gives a store's sums to a reducer that names its labels, and every label to any other", () => {
  for (const host of [1, 2, 3]) {
    write(`${host}.folded`, `main ${host}\n`);
    profpipe(`store add fleet ${host}.folded --label host=h${host}`);
  }
  write(
    "events.js",
    `import { map, toArray } from "rxjs";
     const events = (name, needs) => ({
       apiVersion: 1, name, needs,
       report: (_, context) => context.events().pipe(
         map(({ labels, values }) => ({ host: labels.host, weight: values[0] })),
         toArray(),
         map((rows) => ({ kind: "table", origins: [], columns: [], rows })),
       ),
     });
     export default [events("sums", () => ({ labels: [] })), events("each")];`,
  );
  const rowsOf = (name: string) =>
    JSON.parse(profpipe(`${name} store:fleet --plugin ./events.js --json`)).rows;
  expect(rowsOf("sums")).toEqual([{ weight: 6 }]);
  expect(rowsOf("each")).toEqual([1, 2, 3].map((weight) => ({ host: `h${weight}`, weight })));
});

it("types the queries and results of built-in reports, and of a third party's", () => {
  write(
    "queries.ts",
    `import type { OperatorPlugin, ReducerPlugin, Table } from "@profpipe/core";
     import { createPreset } from "@profpipe/preset";
     import { folderSource } from "@profpipe/store";
     import { lastValueFrom } from "rxjs";

     const preset = createPreset();
     const top = await lastValueFrom(preset.run("a", { report: "top", by: "line", limit: 3, own: true }));
     top.rows[0].self.toFixed();
     const verdict = await lastValueFrom(preset.run("a", { report: "check", max: ["1s"], baseline: ["b"] }));
     const passed: boolean = verdict.passed;
     preset.run("a");
     preset.run("a", { report: "retained", bytecode: "a.hl", to: "text", width: 80 });
     const made = { report: "tree", focus: ["step"], min: "2%" };
     preset.run("a", made);
     // @ts-expect-error
     preset.run("a", { report: "top", limt: 3 });
     // @ts-expect-error
     preset.run("a", { limt: 3 });
     // @ts-expect-error
     preset.run("a", { report: "top", maxDepth: 3 });
     // @ts-expect-error
     preset.run("a", { report: "top", limit: true });
     // @ts-expect-error
     preset.run("a", { report: "tpo" });
     // @ts-expect-error
     top.rows[0].slef;
     const misspelt = { report: "check", max: "1s", maxGrowht: "5%" } as const;
     // @ts-expect-error
     preset.run("a", misspelt);
     preset.run("a", { report: "check", max: 1000 } as const);
     const stored = await lastValueFrom(createPreset([folderSource()]).run("a", { report: "top" }));
     stored.rows[0].self.toFixed();
     // @ts-expect-error
     createPreset([folderSource()]).run("a", { report: "top", limt: 3 });

     declare const depths: ReducerPlugin<{ deepest?: number }, Table<{ depth: number }>, "depths">;
     declare const skip: OperatorPlugin<{ skipThread?: string }>;
     const more = createPreset([depths, skip]);
     const table = await lastValueFrom(more.run("a", { report: "depths", deepest: 2, skipThread: "x", own: true }));
     table.rows[0].depth.toFixed();
     more.run("a", { report: "top", skipThread: "x" });
     // @ts-expect-error
     more.run("a", { report: "depths", depest: 2 });

     declare const untyped: [ReducerPlugin, OperatorPlugin];
     createPreset(untyped).run("a", { report: "theirs", any: 1 });
     createPreset(untyped).run("a", { report: "top", any: 1 });`,
  );
  const flags = "--strict --noEmit --module nodenext --target es2023 --types node".split(" ");
  expect(sh(project, "node_modules/.bin/tsc", ...flags, "queries.ts")).toBe("");
});
