// The code that V8 compiled, from its log.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { type FrameInit, scriptPath } from "@profpipe/core";
import { cached, partitionPoint } from "@profpipe/core/internal";
import { CodeMap, type CodeRange } from "./code-map.js";

interface Script {
  readonly name: string;
  readonly text: string;
  lineStarts?: number[];
}

/** V8 logs a function's script after its name. */
interface JsFunction {
  readonly title: string;
  script?: Script;
  func?: FrameInit["func"];
}

export interface Code extends CodeRange {
  /** The number of its line in the log. */
  readonly ordinal: number;
  /** For code that is not a function's. */
  readonly name: string;
  readonly owner: JsFunction | undefined;
  /** As logged: `C12O345I0` is the code from byte 12 on, made from character 345 of the inlined call 0. */
  positions?: string;
  /** `F0O345I1` is a call of `inlined[0]` at character 345 of the inlined call 1. */
  calls?: string;
  inlined?: readonly (JsFunction | undefined)[];
}

export class V8Log {
  readonly code: CodeMap<Code> = new CodeMap();
  lines: number = 0;
  readonly #scripts: Script[] = [];
  readonly #tables = new Map<string, (number | undefined)[][]>();

  /** The texts of the scripts that have a source map within them, by file. */
  get mappedScripts(): Map<string, string> {
    const mapped = this.#scripts.filter(({ text }) => text.includes("sourceMappingURL=data:"));
    return new Map(mapped.map(({ name, text }) => [scriptPath(name), text]));
  }

  /** Adds the log of one thread. */
  async read(path: string): Promise<void> {
    const scripts = new Map<string, Script>();
    const functions = new Map<string, JsFunction | undefined>();
    let last: Code | undefined;
    for await (const line of createInterface({ input: createReadStream(path) })) {
      const [event, ...fields] = line.split(",");
      this.lines++;
      if (event === "code-creation") {
        const [kind, , , start, size, escaped = "", shared] = fields;
        const title = unescape(escaped);
        if (shared && functions.get(shared)?.title !== title) functions.set(shared, { title });
        const owner = functions.get(shared);
        // The title of a regular expression is its text.
        const name = kind === "RegExp" ? kind : title;
        last = { start: Number(start), size: Number(size), ordinal: this.lines, name, owner };
        this.code.add(last);
      } else if (event === "script-source") {
        const [id, name = "", text = ""] = fields.map(unescape);
        scripts.set(id, { name, text });
        this.#scripts.push(scripts.get(id) as Script);
      } else if (event === "code-source-info" && last?.owner && last.start === Number(fields[0])) {
        const [, id, , , positions, calls, shared = ""] = fields;
        last.owner.script = scripts.get(id);
        const inlined = shared.split("S").slice(1);
        Object.assign(last, { positions, calls, inlined: inlined.map((at) => functions.get(at)) });
      } else if (event === "sfi-move") functions.set(fields[1], functions.get(fields[0]));
    }
  }

  /** The function that ran at an address, and those that were inlined into it there. */
  framesAt({ start, name, owner, positions, calls, inlined }: Code, address: number): FrameInit[] {
    if (!owner) return [{ func: { name } }];
    const table = this.#tableOf(positions, /C(\d+)O(\d+)(?:I(\d+))?/g);
    const after = partitionPoint(table.length, (i) => Number(table[i][0]) <= address - start);
    let [, character, call] = table[after - 1] ?? [];
    const frames: FrameInit[] = [];
    while (call !== undefined) {
      const [callee = -1, ...site] = this.#tableOf(calls, /F(\d*)O(\d+)(?:I(\d+))?/g)[call] ?? [];
      // Without a number, a function was inlined into itself.
      frames.push({ ...frameOf(inlined?.[callee] ?? owner, character), inlined: true });
      [character, call] = site;
    }
    return [frameOf(owner, character), ...frames.reverse()];
  }

  #tableOf(text = "", row: RegExp): (number | undefined)[][] {
    return cached(this.#tables, text, () =>
      [...text.matchAll(row)].map(([, ...all]) => all.map((each) => (each ? +each : undefined))),
    );
  }
}

function frameOf(owner: JsFunction, character: number | undefined): FrameInit {
  const func = (owner.func ??= funcOf(owner));
  if (!owner.script || character === undefined) return { func };
  const { text } = owner.script;
  const starts = (owner.script.lineStarts ??= [
    0,
    ...Array.from(text.matchAll(/\r\n?|[\n\u2028\u2029]/g), (end) => end.index + end[0].length),
  ]);
  const line = partitionPoint(starts.length, (i) => starts[i] <= character);
  return { func, line, column: character - starts[line - 1] + 1 };
}

/** The title is `NAME SCRIPT:LINE:COLUMN`, and both names may have spaces. */
function funcOf({ title, script }: JsFunction): FrameInit["func"] {
  const [, names = title, line = 1, column = 1] = /^(.*):(\d+):(\d+)$/s.exec(title) ?? [];
  const isNamed = script && names.endsWith(` ${script.name}`);
  const at = isNamed ? names.length - script.name.length - 1 : `${names} `.indexOf(" ");
  const file = scriptPath(names.slice(at + 1)) || "(eval)";
  return { name: names.slice(0, at), file, line: Number(line), column: Number(column) };
}

function unescape(field: string): string {
  return field.replace(/\\(x..|u....|.)/g, (_, code: string) => {
    if (code.length > 1) return String.fromCharCode(parseInt(code.slice(1), 16));
    return code === "n" ? "\n" : code;
  });
}
