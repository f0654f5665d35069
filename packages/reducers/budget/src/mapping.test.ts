import { metrics, toBytes } from "@profpipe/core";
import { type MappedRuntime, withRuntime } from "@profpipe/core/internal";
import { samples } from "@profpipe/testing";
import { lastValueFrom, map } from "rxjs";
import { expect, it } from "vitest";
import { baseline, baselineFile, budget, parseBaseline } from "./index.js";

/** Events as `sourceMaps` leaves them. */
function read(text: string, originals: string[] = [], wasMapped = false) {
  const runtime: MappedRuntime = {
    mapUse: { isApplied: originals.length > 0, originals: new Set(originals), wasMapped },
  };
  let origin;
  return samples(text, { metrics: [metrics.bytes] }).pipe(
    map((event) => ({ ...event, origin: (origin ??= withRuntime(event.origin, runtime)) })),
  );
}

const unmapped = read("t@dist/app.js 100\nemit@events.js 5");
const mapped = read("total@src/cart.ts 100\nemit@events.js 5", ["/app/src/cart.ts"]);
const recorded = read("total@src/cart.ts 100\nemit@events.js 5", [], true);

async function save(events, filters?: string[]) {
  const bytes = await toBytes(events.pipe(baseline({ filters })), baselineFile());
  return parseBaseline(new TextDecoder().decode(bytes));
}
async function check(before, after, options = {}) {
  const earlier = await save(before, options.filters);
  return lastValueFrom(after.pipe(budget({ ...options, baseline: earlier })));
}

it("has the condition only if a map was applied, whatever was asked for", async () => {
  expect((await save(mapped, ["--own"])).conditions).toEqual(["--own", "--source-maps"]);
  expect((await save(recorded, ["--source-maps"])).conditions).toEqual([]);
  expect((await save(unmapped, ["--no-source-maps"])).conditions).toEqual([]);
});

it.each([[[]], [["--where thread=1", "--strip-path"]]])(
  "compares totals behind %j, whichever side is mapped",
  async (filters) => {
    expect((await check(unmapped, mapped, { filters })).passed).toBe(true);
    expect((await check(mapped, unmapped, { filters })).passed).toBe(true);
  },
);

it.each([{ eachRow: true }, { filters: ["--focus total"] }, { filters: ["my own filter"] }])(
  "holds both sides to the condition with %j",
  async (options) => {
    await expect(check(unmapped, mapped, options)).rejects.toThrow(
      "Give `sourceMaps: false`, or save the baseline again",
    );
    await expect(check(mapped, unmapped, options)).rejects.toThrow("was read with source maps");
    expect((await check(mapped, mapped, options)).passed).toBe(true);
  },
);

it("compares the rows of an unmapped baseline when maps are off", async () => {
  const options = { baseline: await save(unmapped), eachRow: true, filters: ["--no-source-maps"] };
  expect((await lastValueFrom(unmapped.pipe(budget(options)))).passed).toBe(true);
});

it("compares rows with a side that was mapped before it was read", async () => {
  expect((await check(recorded, mapped, { eachRow: true })).passed).toBe(true);
  expect((await check(mapped, recorded, { eachRow: true })).passed).toBe(true);
});
