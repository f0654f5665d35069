import { framesOf, metrics, runtimeOf } from "@profpipe/core";
import { mapUseOf } from "@profpipe/core/internal";
import { emit } from "@profpipe/testing";
import { transformSync } from "esbuild";
import fc from "fast-check";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { sourceMaps } from "./index.js";

const SOURCE = `// Prices.
interface Line { price: number }

function totalOf(lines: Line[]): number {
  let sum = 0;
  for (const line of lines) sum += line.price;
  return sum;
}

function checkout(lines: Line[]) {
  return totalOf(lines) + totalOf(lines.slice(1));
}
console.log(checkout([]), checkout([]));
`;
const SCRIPT = "/app/dist/cart.js";
const LINK = "//# sourceMappingURL=cart.js.map\n";

function compile(source, options = {}) {
  const settings = {
    loader: "ts",
    format: "esm",
    sourcemap: true,
    sourcefile: "../src/cart.ts",
    minify: true,
  };
  return transformSync(source, { ...settings, ...options });
}
const { code, map } = compile(SOURCE);
const LINKED = { [SCRIPT]: code + LINK, [`${SCRIPT}.map`]: map };

/** The functions of a script, as V8 would place them: at their parameters. */
const functionsIn = (script, file = SCRIPT) =>
  script.split("\n").flatMap((text, i) =>
    [...text.matchAll(/function (\w+)/g)].map(({ 0: head, 1: name, index }) => ({
      func: { name, file, line: i + 1, column: index + head.length + 1 },
    })),
  );

function rootOf(files, isInside = true) {
  const file = (path) => ({
    path,
    isInside,
    hasMoved: false,
    modified: 0,
    read: () => files[path],
  });
  return { find: (path) => (path in files ? file(path) : undefined) };
}

const eventsOf = (stacks) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples], runtime: { isLibrary: () => false } });
    const made = stacks.map((frames) => out.stack(frames.map((frame) => out.frame(frame))));
    made.forEach((stack, i) => capture.sample({ stack, values: [i + 1], timestamp: i }));
  });

async function mapped(files, frames = functionsIn(code), { isInside = true } = {}) {
  const warnings = [];
  const options = {
    sourceRoot: rootOf(files, isInside),
    onWarning: ({ message }) => warnings.push(message),
  };
  const events = await lastValueFrom(
    eventsOf(frames.map((frame) => [frame])).pipe(sourceMaps(options), toArray()),
  );
  const places = events.map(
    ({ stack: { frame } }) => `${frame.func.name} ${frame.func.file}:${frame.func.line}`,
  );
  return { places, warnings, events, runtime: runtimeOf(events[0].origin) };
}

const ORIGINALS = ["totalOf /app/src/cart.ts:4", "checkout /app/src/cart.ts:10"];
const UNMAPPED = functionsIn(code).map(({ func }) => `${func.name} ${SCRIPT}:1`);
const edit = (changes) => JSON.stringify({ ...JSON.parse(map), ...changes });

it.each([
  ["that is linked", LINKED],
  ["that lies beside its script", { ...LINKED, [SCRIPT]: code }],
  ["whose script is gone", { [`${SCRIPT}.map`]: map }],
  [
    "in base64",
    { [SCRIPT]: `${code}//# sourceMappingURL=data:application/json;base64,${btoa(map)}` },
  ],
  [
    "in a URL",
    { [SCRIPT]: `${code}//# sourceMappingURL=data:application/json,${encodeURIComponent(map)}` },
  ],
  ["with Windows line ends", { ...LINKED, [SCRIPT]: (code + LINK).replaceAll("\n", "\r\n") }],
  ["with a guard", { ...LINKED, [`${SCRIPT}.map`]: `)]}'\n${map}` }],
  ["without sources", { ...LINKED, [`${SCRIPT}.map`]: edit({ sourcesContent: undefined }) }],
  ["without names", { ...LINKED, [`${SCRIPT}.map`]: edit({ names: [] }) }],
  [
    "with a root",
    { ...LINKED, [`${SCRIPT}.map`]: edit({ sourceRoot: "/app/src", sources: ["cart.ts"] }) },
  ],
])("reads a map %s", async (_, files) => {
  expect(await mapped(files)).toMatchObject({ places: ORIGINALS, warnings: [] });
});

it("takes a function that is placed at its name", async () => {
  const frames = functionsIn(code).map(({ func }) => ({
    func: { ...func, column: func.column - func.name.length },
  }));
  expect(await mapped(LINKED, frames)).toMatchObject({ places: ORIGINALS, warnings: [] });
});

it("leaves a function that has no position of its own, and says so", async () => {
  const files = { ...LINKED, [`${SCRIPT}.map`]: edit({ mappings: "AAYA,CAAA" }) };
  const frames = functionsIn(code).slice(1);
  const { places, warnings, runtime, events } = await mapped(files, frames);
  expect([places, warnings]).toEqual([
    UNMAPPED.slice(1),
    [expect.stringContaining("has no positions for some functions")],
  ]);
  expect(runtime.isLibrary(SCRIPT, events[0].stack.frame)).toBe(false);
});

it("places a function by the one segment at what it is assigned to", async () => {
  const script = "t.a=function(e){return e};";
  const files = {
    [SCRIPT]: `${script}\n${LINK}`,
    [`${SCRIPT}.map`]: edit({ mappings: "AAGA,yBAMA" }),
  };
  const func = { name: "t.a", file: SCRIPT, line: 1, column: script.indexOf("(") + 1 };
  expect((await mapped(files, [{ func }])).places).toEqual([ORIGINALS[0]]);
});

it("names the body of an async function that was compiled to a generator", async () => {
  const built = compile(
    "export async function fetchAll(urls) {\n  for (const url of urls) await url;\n}",
    { target: "es2016" },
  );
  const func = {
    name: "",
    file: SCRIPT,
    line: 1,
    column: built.code.lastIndexOf("function*") + "function*".length + 1,
  };
  const { places } = await mapped({ [SCRIPT]: built.code + LINK, [`${SCRIPT}.map`]: built.map }, [
    { func },
  ]);
  expect(places).toEqual(["fetchAll /app/src/cart.ts:1"]);
});

it("reads an indexed map, and tells the libraries in it", async () => {
  const library = compile("function helper(value) { return value; }\nhelper(helper(1));", {
    sourcefile: "../lib/dep.js",
  });
  const sections = [
    { offset: { line: 0, column: 0 }, map: { ...JSON.parse(library.map), ignoreList: [0] } },
    { offset: { line: 1, column: 0 }, map: JSON.parse(map) },
  ];
  const script = library.code + code;
  const files = {
    [SCRIPT]: script + LINK,
    [`${SCRIPT}.map`]: JSON.stringify({ version: 3, sections }),
  };
  const { places, events, runtime } = await mapped(files, functionsIn(script));
  expect(places).toEqual(["helper /app/lib/dep.js:1", ...ORIGINALS]);
  expect(events.map(({ stack: { frame } }) => runtime.isLibrary(frame.func.file, frame))).toEqual([
    true,
    false,
    false,
  ]);
});

describe("an executing line", () => {
  const lineOf = async (built, line) => {
    const frame = { ...functionsIn(built.code)[0], line };
    const { events } = await mapped({ [SCRIPT]: built.code + LINK, [`${SCRIPT}.map`]: built.map }, [
      frame,
    ]);
    return events[0].stack.frame.line;
  };

  it("is mapped in code that keeps its lines", async () => {
    const built = compile(SOURCE, { minify: false });
    expect(
      await lineOf(built, built.code.split("\n").findIndex((text) => text.includes("for (")) + 1),
    ).toBe(6);
  });

  it("is unknown in minified code, not the function's first", async () => {
    expect(await lineOf({ code, map }, 1)).toBe(0);
  });
});

const rebuilt = compile(
  `const taxRates = [0.07, 0.19, 0.25].map(Math.abs); console.log(taxRates);\n${SOURCE}`,
);

it.each([
  ["missing", { [SCRIPT]: code + LINK }, /cart\.js\.map is missing/],
  ["cut short", { ...LINKED, [`${SCRIPT}.map`]: map.slice(0, 50) }, /broken \(not JSON\)/],
  ["some other JSON", { ...LINKED, [`${SCRIPT}.map`]: "{}" }, /broken \(no usable mappings\)/],
  ["garbled", { ...LINKED, [`${SCRIPT}.map`]: edit({ mappings: "!!!!,????" }) }, /broken/],
  [
    "bad base64",
    { [SCRIPT]: `${code}//# sourceMappingURL=data:application/json;base64,!!` },
    /broken/,
  ],
  ["of another build", { ...LINKED, [`${SCRIPT}.map`]: rebuilt.map }, /stale/],
  [
    "of a script that was rebuilt",
    { [SCRIPT]: rebuilt.code + LINK, [`${SCRIPT}.map`]: rebuilt.map },
    /stale/,
  ],
])("warns once, and maps no frame, when the map is %s", async (_, files, message) => {
  expect(await mapped(files)).toMatchObject({
    places: UNMAPPED,
    warnings: [expect.stringMatching(message)],
  });
});

it("takes no link from the middle of a script, and says that nothing was mapped", async () => {
  const { warnings } = await mapped({
    [SCRIPT]: `${code}//# sourceMappingURL=dep.js.map\nrun();`,
    "/app/dist/dep.js.map": map,
  });
  expect(warnings).toEqual([expect.stringContaining("no frame has a source map")]);
});

it.each([true, false])("offers a map's sources only from under the root: %s", async (isInside) => {
  const { places, runtime } = await mapped(LINKED, functionsIn(code), { isInside });
  expect([places, runtime.sourceOf("/app/src/cart.ts")?.text]).toEqual([
    ORIGINALS,
    isInside ? SOURCE : undefined,
  ]);
});

it("tells through the origin which files it mapped to", async () => {
  const useWith = async (files) => mapUseOf((await mapped(files)).events[0].origin);
  const originals = new Set(["/app/src/cart.ts"]);
  expect(await useWith(LINKED)).toEqual({ isApplied: true, originals, wasMapped: false });
  expect(await useWith({ [SCRIPT]: code })).toMatchObject({ isApplied: false });
});

it("conserves every event's weight, time and depth, whatever the frames and the map are", () => {
  const place = fc.record({
    name: fc.constantFrom("", "t"),
    file: fc.constantFrom(SCRIPT, "b.js", ""),
    line: fc.nat(3),
    column: fc.nat(200),
  });
  const frame = fc.oneof(
    {
      weight: 9,
      arbitrary: fc
        .tuple(fc.constantFrom(...functionsIn(code)), fc.nat(3))
        .map(([each, line]) => ({ ...each, line })),
    },
    { weight: 1, arbitrary: fc.record({ func: place, line: fc.nat(3), column: fc.nat(99) }) },
  );
  const anyMap = fc.oneof(
    fc.constant(map),
    fc
      .string({ unit: fc.constantFrom(..."AACDEgh,;"), maxLength: 60 })
      .map((mappings) => edit({ mappings })),
    fc
      .tuple(
        fc.constantFrom("names", "sources", "sourcesContent", "ignoreList", "mappings", "sections"),
        fc.jsonValue({ maxDepth: 2 }),
      )
      .map(([key, value]) => edit({ [key]: value })),
  );
  const factsOf = (events) =>
    lastValueFrom(events.pipe(toArray())).then((all) =>
      all.map(({ values, timestamp, stack }) => [values, timestamp, framesOf(stack).length]),
    );
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(frame, { maxLength: 4 }), { maxLength: 5 }),
      anyMap,
      fc.boolean(),
      async (stacks, text, hasScript) => {
        const sourceRoot = rootOf({ ...(hasScript && LINKED), [`${SCRIPT}.map`]: text });
        expect(await factsOf(eventsOf(stacks).pipe(sourceMaps({ sourceRoot })))).toEqual(
          await factsOf(eventsOf(stacks)),
        );
      },
    ),
    { numRuns: 500 },
  );
});
