import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { loadFixtures } from "../support/fixtures.js";
import { outcomeOf } from "../support/outcome.js";
import { scratchFolder } from "../support/paths.js";

const fixtures = await loadFixtures();
const texts = fixtures
  .filter(({ format }) => !["pprof", "hashlink-cpu", "hashlink-heap"].includes(format))
  .map((fixture) => ({ ...fixture, text: fixture.bytes.toString() }));

const ended = (text: string) => text.replace(/\n?$/, "\n");
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const utf16 = (text: string) => Buffer.from(`\uFEFF${crlf(ended(text))}`, "utf16le");

const ABOVE = [
  "PS C:\\game> ./run --profile",
  "Loading level 3",
  "3 tests passed",
  "{ port: 8080 }",
  '{"level":"info","msg":"started"}',
  "\x1b[1;32mready\x1b[0m in 12",
  "[INFO] listening on 8080",
];
const BELOW = [
  '\tCommand being timed: "./run"',
  "\tMaximum resident set size (kbytes): 5120",
  "exit status 1",
  '{"level":"info","msg":"stopped"}',
  "GC: 0.196 seconds (26.60%), mark 40%",
  "real\t0m1.204s",
];

const SAVED = {
  CRLF: crlf,
  CR: (text) => text.replaceAll("\n", "\r"),
  "CRLF converted twice": (text) => crlf(crlf(text)),
  "a byte-order mark": (text) => `\uFEFF${text}`,
  "two byte-order marks": (text) => utf16(`\uFEFF${text}`),
  "UTF-16 from PowerShell": utf16,
  "UTF-16 BE": (text) => utf16(text).swap16(),
  "no final newline": (text) => text.trimEnd(),
  "blank lines": (text) => `\n\n${text.replaceAll("\n", "\n \n")}\n\n`,
  "trailing spaces": (text) => text.replaceAll("\n", "  \n"),
  "four spaces for a tab": (text) => text.replaceAll("\t", "    "),
  "one space for a tab": (text) => text.replaceAll("\t", " "),
  "an indent": (text) => text.replace(/^/gm, "    "),
  gzip: (text) => gzipSync(text),
  "gzip twice": (text) => gzipSync(gzipSync(text)),
  "gzipped UTF-16": (text) => gzipSync(utf16(text)),
};

const SURROUNDED = {
  "a code fence": (text) => `\`\`\`\n${ended(text)}\`\`\`\n`,
  "console lines above": (text) => [...ABOVE, text].join("\n"),
  "console lines below": (text) => `${ended(text)}${BELOW.join("\n")}\n`,
  "a prompt below": (text) => `${ended(text)}\nme@box:~$ `,
  "a closing NUL": (text) => `${ended(text)}\0`,
  "a whole PowerShell session": (text) => utf16([...ABOVE, ended(text), ...BELOW].join("\n")),
  "a long build log above": (text) => "Compiling a module of the app\n".repeat(2500) + text,
};

function withKeys(order: (keys: string[]) => string[]) {
  return (_: string, value) =>
    value?.constructor === Object
      ? Object.fromEntries(order(Object.keys(value)).map((key) => [key, value[key]]))
      : value;
}

const REWRITTEN = {
  minified: (value) => JSON.stringify(value),
  "pretty-printed": (value) => JSON.stringify(value, null, 2),
  "pretty-printed on Windows": (value) => crlf(JSON.stringify(value, null, "\t")),
  "with its keys sorted": (value) =>
    JSON.stringify(
      value,
      withKeys((keys) => keys.sort()),
    ),
  "with its keys reversed": (value) =>
    JSON.stringify(
      value,
      withKeys((keys) => keys.reverse()),
      4,
    ),
  "with its slashes escaped": (value) => JSON.stringify(value).replaceAll("/", "\\/"),
};

/** The values in a fixture that is JSON, or JSON lines. One Luau dump is invalid on purpose. */
function documentsOf({ format, name, text }) {
  if (format === "zig-events")
    return text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return /^[[{]\s*["{]/.test(text) && !name.startsWith("invalid") ? [JSON.parse(text)] : [];
}

describe.each(texts)("$name", async (fixture) => {
  const clean = await outcomeOf(fixture.text);

  it("gives the clean result however it was saved", async () => {
    expect(clean.rows).not.toEqual([]);
    for (const [how, save] of Object.entries(SAVED)) {
      expect(await outcomeOf(save(fixture.text)), how).toEqual(clean);
    }
  });

  it("gives the clean result among other text", async () => {
    for (const [how, surround] of Object.entries(SURROUNDED)) {
      const { format, rows } = await outcomeOf(surround(fixture.text));
      expect({ format, rows }, how).toEqual({ format: clean.format, rows: clean.rows });
    }
  });
});

it.each(texts.filter((fixture) => documentsOf(fixture).length > 0))(
  "$name gives the clean result when its JSON is rewritten",
  async (fixture) => {
    const clean = await outcomeOf(fixture.text);
    for (const [how, rewrite] of Object.entries(REWRITTEN)) {
      const text = documentsOf(fixture)
        .map((value) => rewrite(value))
        .join("\n");
      expect(await outcomeOf(text), how).toEqual(clean);
    }
  },
);

it.each(
  texts.filter(({ format }) =>
    /^(v8|chrome|roblox|luau-heap|speedscope|julia-[cj]|hashlink|profpipe-log)/.test(format),
  ),
)("$name twice in one file is refused", async ({ text }) => {
  await expect(outcomeOf(ended(text) + text)).rejects.toThrow(/split it|a file of its own/);
});

describe("a cut file", () => {
  /** The largest fixture of each format. */
  const samples = new Map(
    fixtures.toSorted((a, b) => a.bytes.length - b.bytes.length).map((f) => [f.format, f.bytes]),
  );
  /** A place late in the file that is in the middle of a record. */
  function cutOf(format: string, bytes: Buffer) {
    if (format === "julia-mem")
      return [...bytes.toString("latin1").matchAll(/^ +[1-9]/gm)].at(-1).index + 9;
    if (format === "perf-script") return bytes.lastIndexOf("+0x");
    if (format === "speedscope") return bytes.lastIndexOf('"events"');
    return bytes.length - (format === "folded" ? 8 : Math.ceil(bytes.length / 20));
  }

  it.each([...samples])(
    "of %s says where it ends, or gives a partial result",
    async (format, bytes) => {
      const cut = bytes.subarray(0, cutOf(format, bytes));
      // What was flushed of a gzip file can be unzipped, but lacks the trailer.
      for (const data of [cut, gzipSync(cut).subarray(0, -8)]) {
        const error = await outcomeOf(data).catch((error) => error);
        expect(error).toMatchObject({
          code: "truncated",
          hint: expect.stringContaining("`partial`"),
        });
        expect(error.position.line ?? error.position.offset).toBeGreaterThan(1);

        const result = await outcomeOf(data, { partial: true });
        expect(result).toMatchObject({ format, partial: true });
        expect(result.warnings).toContain("partial");
        expect(result.rows).not.toEqual([]);
      }
    },
  );
});

describe("a file's name", () => {
  const cwd = scratchFolder();
  const profile = "30 app.luau,parse,5;app.luau,main,1\n10 app.luau,main,1\n";

  it("does not matter", () => {
    const names = [
      "a b",
      "ü😀",
      "a\nb",
      "$(x)*",
      "top",
      "x.pb.gz",
      "file:x",
      "a%20b#?",
      "-x",
      "--json",
    ];
    for (const name of names) writeFileSync(join(cwd, name), profile);
    const { stdout } = profpipe(["top", "--json", "--", ...names], { cwd });
    const { total, captures } = JSON.parse(stdout);
    expect(total).toBe(40_000 * names.length);
    expect(captures.map(({ origin }) => origin.source)).toEqual(names);
  });

  it("may be as odd in an output", () => {
    const output = "$(x) ü\n%20.pb.gz";
    expect(profpipe(["convert", "-", "-o", output], { cwd, input: profile }).status).toBe(0);
    expect(profpipeJson(["top", output], { cwd }).total).toBe(40_000);
  });

  it("that Node.js could not decode is explained", () => {
    expect(profpipe(["top", "caf\uFFFD.out"], { cwd }).stderr).toContain("not valid UTF-8");
  });
});
