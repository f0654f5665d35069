import fc from "fast-check";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { type Input, type JsonReader, read, type Warning } from "../index.js";
import { ValueCache } from "./value-cache.js";

async function* cut(text: string, size: number) {
  const bytes = new TextEncoder().encode(text);
  // Past the look for an encoding, which would otherwise join the first chunks.
  yield new TextEncoder().encode(" ".repeat(32));
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function withJson<T>(
  text: string,
  use: (json: JsonReader) => Promise<T>,
  size = 3,
  options = {},
) {
  let result!: T;
  const importer = {
    apiVersion: 1 as const,
    name: "probe",
    detect: () => true,
    read: async (input: Input) => void (result = await use(input.json())),
  };
  await lastValueFrom(read(cut(text, size), importer, options).pipe(toArray()));
  return result;
}

/** Rebuilds a document with the walking methods alone. */
async function walk(json: JsonReader): Promise<unknown> {
  const type = await json.peek();
  const parts: unknown[] = [];
  if (type === "array") await json.items(async () => void parts.push(await walk(json)));
  else if (type !== "object") return json.value();
  else await json.members(async (key) => void parts.push([key, await walk(json)]));
  return type === "array" ? parts : Object.fromEntries(parts as [string, unknown][]);
}

const valuesOf = async (json: JsonReader) => {
  const found: unknown[] = [];
  await json.values((value) => found.push(value));
  return found;
};

const numbersOf = async (json: JsonReader) => {
  const found: number[] = [];
  await json.numbers((batch) => batch.forEach((number) => found.push(number)));
  return found;
};

const size = fc.integer({ min: 1, max: 40 });
const indent = fc.constantFrom(0, 2);
const jsonValue = fc.jsonValue({ stringUnit: "grapheme" });

describe("agrees with JSON.parse however the chunks fall", () => {
  const agrees = (documents: fc.Arbitrary<unknown>, use: (json: JsonReader) => Promise<unknown>) =>
    fc.assert(
      fc.asyncProperty(documents, size, indent, async (document, chunk, spaces) => {
        const text = JSON.stringify(document, null, spaces);
        expect(await withJson(text, use, chunk)).toEqual(JSON.parse(text));
      }),
      { seed: 1, numRuns: 300 },
    );

  it("walking", () => agrees(fc.record({ a: jsonValue, 'b"\\': jsonValue }), walk));
  it("whole", () => agrees(jsonValue, (json) => json.value()));
  it("value by value", () => agrees(fc.array(jsonValue), valuesOf));
  it("number by number", () =>
    agrees(
      fc.array(
        fc.oneof(
          fc.nat(),
          fc.maxSafeInteger(),
          fc.double({ noNaN: true, noDefaultInfinity: true }),
        ),
      ),
      numbersOf,
    ));

  it("over many batches", async () => {
    const numbers = Array.from({ length: 100_000 }, (_, i) => i * 7);
    expect(await withJson(JSON.stringify(numbers), numbersOf, 1 << 20)).toEqual(numbers);
    expect(await withJson(JSON.stringify(numbers), valuesOf, 1 << 20)).toEqual(numbers);
  });
});

it("takes the strings that JSON.parse takes", async () => {
  const pieces = [
    ...'"\\/bnux0aF \t\u00e9\u{1f600}',
    "\\u00e9",
    "\\ud83d",
    "\\ude00",
    '\\"',
    "\\\\",
  ];
  const stringsOf = async (json: JsonReader) => {
    const found = [];
    await json.scanItems((scanner) => (scanner.string(), found.push(scanner.text())));
    return found;
  };
  const agrees = fc.asyncProperty(
    fc.array(fc.constantFrom(...pieces), { maxLength: 6 }),
    async (some) => {
      const text = `["${some.join("")}"]`;
      // UTF-8 has no spelling for half a surrogate pair.
      const parse = async () => JSON.parse(text).map((each) => Buffer.from(each).toString());
      const [ours, theirs] = [withJson(text, stringsOf), parse()].map((each) =>
        each.catch(() => "refused"),
      );
      expect(await ours).toEqual(await theirs);
    },
  );
  await fc.assert(agrees, { seed: 1, numRuns: 500 });
});

it("skips a member that is larger than any value may be", async () => {
  const text = JSON.stringify({ a: Array(200).fill({ b: ["]"] }), c: 7 });
  const keys = [];
  await withJson(text, (json) => json.members((key) => void keys.push(key)), 3, {
    limits: { tokenBytes: 100 },
  });
  expect(keys).toEqual(["a", "c"]);
});

it("skips the members that are not read", async () => {
  const text = '{"a":{"x":["}",1]},"b":"]\\"","c":7,"d":null}';
  const wanted = async (json: JsonReader) => {
    let found;
    await json.members(async (key) => void (key === "c" && (found = await json.value())));
    return found;
  };
  expect(await withJson(text, wanted)).toBe(7);
});

it("calls every proper prefix of a document truncated", async () => {
  const cases = [
    ['{"a": [1, {"b": "x\\"y"}], "c": true}', walk],
    ['[{"a": 1}, "two", 3]', valuesOf],
    ["[12, -3.5e2, 7]", numbersOf],
  ] as const;
  for (const [text, use] of cases) {
    for (let length = 1; length < text.length; length++) {
      await expect(withJson<unknown>(text.slice(0, length), use)).rejects.toMatchObject({
        code: "truncated",
      });
    }
  }
});

it.each([
  ["[1,,2]", valuesOf, 3],
  ["[1,2,]", valuesOf, 5],
  ['[1,{"a":oops}]', valuesOf, 3],
  ['["open\n,1]', valuesOf, 6],
  ["[1,2}", valuesOf, 4],
  ["[1 2]", numbersOf, 3],
  ["[1,]", numbersOf, 3],
  ["[1,0x2]", numbersOf, 3],
  ['{"a" 1}', walk, 5],
  ['{"a":1}\n{"a":2}', walk, 8],
])("gives the place of the fault in %j", async (text, use, offset) => {
  await expect(withJson<unknown>(text, use)).rejects.toMatchObject({
    code: "malformed",
    position: { offset: 32 + offset },
  });
});

describe("lines around a document", () => {
  const valueOfA = async (json: JsonReader) => {
    const found: unknown[] = [];
    await json.members(async (key) => void (key === "a" && found.push(await json.value())));
    return found;
  };

  it.each(["$ run", "[info] hi", '{"level":30,"msg":"a"}', "{ port: 80 }", "{'port': 80}"])(
    "are skipped with a warning: %s",
    async (line) => {
      const warnings: string[] = [];
      const onWarning = ({ code, message }: Warning) => code !== "empty" && warnings.push(message);
      const text = `${line}\r\n${line}\n{"a":1}\r${line}`;
      expect(await withJson(text, valueOfA, 3, { onWarning })).toEqual([1]);
      expect(warnings).toEqual(["skipped 3 line(s) of text around the JSON"]);
    },
  );

  it.each([
    ["has a member that was read", '{"b":1,"a":2}'],
    ["is too long for a log", `{"b":"${"x".repeat(5000)}"}`],
    ["takes several lines", '{\n"b":1\n}'],
  ])("are refused when an object among them %s", async (_, object) => {
    for (const text of [`${object}\n{"a":1}`, `{"a":1}\n${object}`]) {
      await expect(withJson(text, valueOfA)).rejects.toThrow("more data after the end");
    }
  });
});

it.each([
  ["[[[[[1]]]]]", { nesting: 3 }],
  [`["${"x".repeat(200)}"]`, { tokenBytes: 100 }],
])("refuses %j past a limit", async (text, limits) => {
  await expect(withJson(text, valuesOf, 3, { limits })).rejects.toMatchObject({ code: "limit" });
});

it("a cache of values gives what JSON.parse does, and decodes short and long texts once", async () => {
  const values = fc.array(
    fc.constantFrom({}, { a: 1 }, { a: 2 }, { name: "one" }, { name: "onf" }),
  );
  await fc.assert(
    fc.asyncProperty(values, fc.integer({ min: 1, max: 20 }), async (given, size) => {
      const [decoded, found] = [[], []];
      const cache = new ValueCache((value) => (decoded.push(value), value));
      const readAll = (json) => json.scanItems((scanner) => found.push(cache.next(scanner)));
      await withJson(JSON.stringify(given), readAll, size);
      expect(found).toEqual(given);
      expect(decoded).toEqual([...new Set(given)]);
    }),
  );
});
