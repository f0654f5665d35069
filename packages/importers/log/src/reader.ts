import {
  type CaptureWriter,
  type Frame,
  type Input,
  type Labels,
  metrics,
  type Output,
  type Runtime,
  type Stack,
} from "@profpipe/core";
import { type Header, MAGIC, parseHeader } from "./header.js";

const NUMBER = String.raw`\s+(\d{1,15})`;
const EVENT = new RegExp(`^[acd]${NUMBER.repeat(4)}(?:${NUMBER})?$`);
const CLOCK = new RegExp(String.raw`^k\s+(\d{1,18})$`);
const MEMORY = new RegExp(`^m${NUMBER}$`);
const STACK = new RegExp(`^n${NUMBER.repeat(2)}$`);
const STRING = String.raw`\s+("[^"\\]*(?:\\.[^"\\]*)*")`;
const FRAME = new RegExp(`^f${NUMBER.repeat(3)}${STRING.repeat(2)}$`);
const TOTAL = new RegExp(String.raw`^t\s+(\w+)\s+(\d{1,18})$`);
const END = new RegExp(`^end${NUMBER}$`);

const INTERNAL = 1;
const INLINED = 2;
const LIBRARY = 4;

const LATE_LINES =
  "An older profpipe.h wrote this log: a C function's time is on a later line of its caller, and an inlined function has no row.";

/** Reads the lines of a log, one at a time. Whatever a line refers to has come before it. */
export class LogReader {
  readonly #input: Input;
  readonly #out: Output;
  // The file numbers these from 1.
  readonly #frames: (Frame | undefined)[] = [undefined];
  readonly #stacks: Stack[] = [null];
  readonly #labels: Labels[];
  /** By file and name, since operators make new frames. */
  readonly #libraries = new Set<string>();
  /** What the log says of its runtime, which grows as it is read. */
  readonly #runtime: { -readonly [Key in keyof Runtime]: Runtime[Key] } = {
    isLibrary: (path, { func }) => this.#libraries.has(libraryKey(path, func.name)),
  };
  #log: (Header & { readonly capture: CaptureWriter }) | undefined;
  /** The time of what follows, once the log has given one. */
  #time: number | undefined;
  readonly #memory = {
    name: metrics.liveBytes.name,
    labels: {},
    times: [] as number[],
    values: [] as number[],
  };
  #ended = false;
  /** The lines of the log so far, blank ones aside. */
  #lines = 0;
  #skipped = 0;

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.#out = out;
    this.#labels = [out.labels({})];
  }

  take(line: string, terminated: boolean): void {
    if (line === "") return;
    // A last line that was cut could pass for one with a smaller number.
    if (!terminated && !this.#ended && Number(END.exec(line)?.[1]) !== this.#lines + 1) return;
    if (line.startsWith(MAGIC) && /^\s+\d/.test(line.slice(MAGIC.length))) return this.#begin(line);
    if (!this.#log || this.#ended) {
      this.#skipped++;
      return;
    }
    this.#lines++;
    const { capture, events } = this.#log;
    const tag = line[0];
    if (events.includes(tag)) this.#addEvent(line, capture);
    else if (tag === "k") this.#setClock(line);
    else if (tag === "m") this.#addMemory(line, capture);
    else if (tag === "n") this.#addStack(line);
    else if (tag === "f") this.#addFrame(line);
    else if (tag === "l") this.#addLabels(line);
    else if (tag === "t") this.#addTotal(line, capture);
    else if (tag === "w") this.#warn(line);
    else if (tag === "e") this.#end(line);
    else
      this.#input.fail(
        `expected a line that begins with f, n, l, ${events.join(", ")}, k, m, t, w or end`,
      );
  }

  finish(): void {
    if (!this.#log && this.#skipped > 0) {
      this.#input.fail(`expected a line that begins with "${MAGIC}"`, { position: { line: 1 } });
    }
    if (this.#skipped > 0) {
      this.#out.warn("skipped-text", `skipped ${this.#skipped} line(s) of text around the log`);
    }
    if (!this.#ended) this.#input.truncated('the log stops before its "end" line');
  }

  #begin(line: string): void {
    if (this.#log) {
      this.#input.fail("a second log begins", { hint: "Keep each in a file of its own." });
    }
    const header = parseHeader(line, this.#input);
    const capture = this.#out.begin({ ...header.origin, runtime: this.#runtime });
    this.#log = { ...header, capture };
    this.#lines++;
  }

  #addEvent(line: string, capture: CaptureWriter): void {
    const fields = EVENT.exec(line) ?? this.#expected(`four whole numbers after "${line[0]}"`);
    const age = fields.at(5) === undefined ? undefined : +fields[5];
    if (age !== undefined && line[0] !== "d")
      this.#expected(`four whole numbers after "${line[0]}"`);
    const stack = this.#lookUp(this.#stacks, fields[1], "stack");
    const labels = this.#lookUp(this.#labels, fields[2], "set of labels");
    if (line[0] === "c") {
      capture.sample({ stack, labels, timestamp: +fields[3], values: [+fields[4], 1] });
    } else {
      const action = line[0] === "d" ? "free" : "allocate";
      const type = labels.type?.toString();
      const timestamp = this.#time;
      capture.allocation({
        stack,
        labels,
        action,
        type,
        bytes: +fields[3],
        count: +fields[4],
        timestamp,
        age,
      });
    }
  }

  #setClock(line: string): void {
    const time = Number((CLOCK.exec(line) ?? this.#expected("k TIME"))[1]);
    this.#time = time >= (this.#time ?? 0) ? time : this.#input.fail("the time goes backwards");
  }

  #addMemory(line: string, capture: CaptureWriter): void {
    const [, bytes] = MEMORY.exec(line) ?? this.#expected("m BYTES");
    this.#memory.values.push(Number(bytes));
    if (this.#memory.times.push(this.#time ?? 0) === 1) capture.gauge(this.#memory);
  }

  #addStack(line: string): void {
    const [, parent, id] = STACK.exec(line) ?? this.#expected("n PARENT FRAME");
    const frame = this.#lookUp(this.#frames, id, "frame");
    this.#stacks.push(this.#out.push(this.#lookUp(this.#stacks, parent, "stack"), frame));
  }

  #addFrame(line: string): void {
    const [, defined, executing, sum, ...strings] =
      FRAME.exec(line) ?? this.#expected('f DEFLINE LINE FLAGS "name" "file"');
    const [name, file] = strings.map((json) => this.#string(json));
    const flags = Number(sum);
    if (flags > INTERNAL + INLINED + LIBRARY) this.#input.fail(`${flags} is not a frame's flags`);
    if (flags & LIBRARY) this.#libraries.add(libraryKey(file.replaceAll("\\", "/"), name));
    this.#frames.push(
      this.#out.frame({
        func: { name, file, line: Number(defined) },
        line: Number(executing),
        internal: (flags & INTERNAL) !== 0,
        inlined: (flags & INLINED) !== 0,
      }),
    );
  }

  #addLabels(line: string): void {
    const labels = parseJson(line.slice(1));
    if (!isLabels(labels)) this.#expected('a JSON object of strings and numbers after "l"');
    this.#labels.push(this.#out.labels(labels));
    // A log does not name its writer, but these are the labels of Luau's first CPU sampler.
    const isLuau = (labels.state === "running" || labels.state === "gc") && !("thread" in labels);
    if (this.#log?.version === 1 && isLuau) this.#runtime.lateLines = LATE_LINES;
  }

  #addTotal(line: string, capture: CaptureWriter): void {
    const [, name, value] = TOTAL.exec(line) ?? this.#expected("t NAME NUMBER");
    capture.totals({ [name]: Number(value) });
  }

  #warn(line: string): void {
    this.#out.warn("not-recorded", this.#string(line.slice(1)), { incomplete: true });
  }

  #end(line: string): void {
    const [, stated] = END.exec(line) ?? this.#expected("end LINES");
    if (Number(stated) !== this.#lines) {
      this.#input.fail(`the log should have ${stated} lines, but has ${this.#lines}`, {
        hint: "Lines were lost or added since it was written, so its numbering cannot be trusted.",
      });
    }
    this.#ended = true;
  }

  #string(json: string): string {
    const text = parseJson(json);
    return typeof text === "string" ? text : this.#expected("a string in JSON's notation");
  }

  #lookUp<T>(defined: readonly (T | undefined)[], id: string, what: string): T {
    const found = defined[Number(id)];
    return found === undefined ? this.#input.fail(`${what} ${id} has not been defined`) : found;
  }

  #expected(what: string): never {
    return this.#input.fail(`expected ${what}`);
  }
}

function libraryKey(path: string, name: string): string {
  return `${path}\0${name}`;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isLabels(value: unknown): value is Labels {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  return Object.values(value).every((it) => typeof it === "string" || Number.isFinite(it));
}
