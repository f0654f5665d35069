import type { Frame, Input, Output, Stack } from "@profpipe/core";
import { createLabeller, type EmitRecord, type Labeller } from "../profile.js";
import { MAGIC, parseHeader } from "./header.js";
import { beginRecording, type Recording } from "./recording.js";

const FROM_C = 1;
const INLINED = 2;
const RECORDER = "record-memory.jl";

/** Reads the lines of a capture, one at a time. Whatever a line refers to has come before it. */
export class CaptureReader {
  readonly #input: Input;
  readonly #out: Output;
  readonly #labels: Labeller;
  // The file numbers these from 1, and 0 is none.
  readonly #strings: (string | undefined)[] = [undefined];
  readonly #frames: (Frame | undefined)[] = [undefined];
  readonly #stacks: Stack[] = [null];
  /** The stacks on which the recorder allocates as it reads the memory. */
  readonly #recorders = new Set<number>();
  #profile: (Recording & { readonly recordTag: string }) | undefined;
  #ended = false;
  #hasGap = false;
  #hasClock = false;
  #lineNumber = 0;
  /** The lines of the capture so far, blank ones aside. */
  #lines = 0;
  #skipped = 0;

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.#out = out;
    this.#labels = createLabeller(out);
  }

  read(rawLine: string, number: number): void {
    const line = rawLine.trim();
    if (line === "") return;
    this.#lineNumber = number;
    if (line.startsWith(`${MAGIC} `)) return this.#begin(line.split(/\s+/));
    if (this.#profile === undefined || this.#ended) {
      this.#skipped++;
      return;
    }
    this.#lines++;
    if (line.startsWith("s ")) return this.#addString(line.slice(2));

    const words = line.split(/\s+/);
    const tag = words[0];
    if (tag === this.#profile.recordTag) this.#addRecord(words, this.#profile.emit);
    else if (tag === "n") this.#addStack(words);
    else if (tag === "f") this.#addFrame(words);
    else if (tag === "m") this.#profile.addMemory(this.#numbers(words, 3));
    else if (tag === "end") this.#end(words);
    else {
      const [code, message] =
        GAPS.get(line) ??
        this.#fail(
          `expected a line that begins with s, f, n, m, ${this.#profile.recordTag} or end`,
        );
      this.#out.warn(code, message, { incomplete: true });
      this.#hasGap = true;
    }
  }

  /** Whether a last line without a line end can be trusted. */
  isWhole(line: string): boolean {
    return this.#ended || line.trim() === `end ${this.#lines + 1}`;
  }

  /** Emits what was read, also if the input then fails. */
  flush(): void {
    this.#profile?.finish(this.#ended && !this.#hasGap);
  }

  finish(): void {
    if (this.#skipped > 0) {
      this.#out.warn("skipped-text", `skipped ${this.#skipped} line(s) of text around the capture`);
    }
    if (this.#ended) return;
    if (this.#profile || this.#skipped === 0) {
      this.#input.truncated('the capture stops before its "end" line');
    }
    this.#input.fail(`expected a line that begins with "${MAGIC}"`, { position: { line: 1 } });
  }

  #begin(words: readonly string[]): void {
    if (this.#profile) this.#fail("a second capture begins", "Keep each in a file of its own.");
    const header = parseHeader(words, (reason, hint) => this.#fail(reason, hint));
    this.#lines++;
    this.#hasClock = header.kind === "wall";
    const recordTag = header.kind === "allocs" ? "a" : "c";
    this.#profile = { recordTag, ...beginRecording(this.#out, header) };
  }

  #addString(json: string): void {
    let text: unknown;
    try {
      text = JSON.parse(json);
    } catch {
      // Reported below.
    }
    if (typeof text !== "string") this.#fail("expected a string in JSON's notation");
    this.#strings.push(text);
  }

  #addFrame(words: readonly string[]): void {
    const [name, file, line, flags, address, signature, path] = this.#numbers(words, 7);
    if (flags < 0 || flags > (FROM_C | INLINED)) this.#fail(`${flags} is not a frame's flags`);
    this.#frames.push(
      this.#out.frame({
        func: { name: this.#string(name) ?? "", file: this.#string(file) },
        line,
        internal: (flags & FROM_C) !== 0,
        inlined: (flags & INLINED) !== 0,
        address: this.#string(address),
        displayName: this.#string(signature),
        displayPath: this.#string(path),
      }),
    );
  }

  #addStack(words: readonly string[]): void {
    const [parent, frameId] = this.#numbers(words, 2);
    const frame = this.#lookUp(this.#frames, frameId, "frame") ?? this.#fail("there is no frame 0");
    const caller = this.#lookUp(this.#stacks, parent, "stack");
    if (frame.func.file.endsWith(RECORDER) || this.#recorders.has(parent))
      this.#recorders.add(this.#stacks.length);
    this.#stacks.push(this.#out.push(caller, frame));
  }

  #addRecord(words: readonly string[], emit: EmitRecord): void {
    const [stackId, typeOrThread, taskId, sizeOrSleeping, clock] = this.#numbers(
      words,
      this.#hasClock ? 5 : 4,
    );
    const stack = this.#lookUp(this.#stacks, stackId, "stack");
    const task = this.#string(taskId);
    if (words[0] === "a") {
      if (sizeOrSleeping < 0) this.#fail("an allocation's size is negative");
      if (this.#recorders.has(stackId)) return;
      const type = this.#string(typeOrThread);
      emit({ stack, labels: this.#labels(task), type, bytes: sizeOrSleeping }, 1);
    } else {
      if (sizeOrSleeping !== 0 && sizeOrSleeping !== 1)
        this.#fail("a sample's state is not 0 or 1");
      // Only a wall-time profile has thread 0, for a task that is on no thread.
      const sleeping = sizeOrSleeping === 1 || typeOrThread === 0;
      emit({ stack, labels: this.#labels(task, typeOrThread, sleeping), bytes: 0, clock }, 1);
    }
  }

  #end(words: readonly string[]): void {
    const [stated] = this.#numbers(words, 1);
    if (stated !== this.#lines) {
      const hint =
        "Lines were lost or added since it was saved, so its numbering cannot be trusted.";
      this.#fail(`the capture should have ${stated} lines, but has ${this.#lines}`, hint);
    }
    this.#ended = true;
  }

  #numbers(words: readonly string[], count: number): number[] {
    const numbers: number[] = [];
    for (let i = 1; i < words.length && WHOLE_NUMBER.test(words[i]); i++) numbers.push(+words[i]);
    if (numbers.length === count && words.length === count + 1) return numbers;
    return this.#fail(`expected ${count} whole number(s) after "${words[0]}"`);
  }

  #string(id: number): string | undefined {
    return this.#lookUp(this.#strings, id, "string");
  }

  #lookUp<T>(defined: readonly T[], id: number, what: string): T {
    if (id < 0 || id >= defined.length) this.#fail(`${what} ${id} has not been defined`);
    return defined[id];
  }

  #fail(reason: string, hint?: string): never {
    return this.#input.fail(reason, { position: { line: this.#lineNumber }, hint });
  }
}

const WHOLE_NUMBER = /^-?\d{1,15}$/;

/** The lines that say why samples are missing, each with the code and message of its warning. */
const GAPS = new Map<string, readonly [string, string]>([
  [
    "full",
    [
      "buffer-full",
      "Julia's sample buffer filled up, so the end of the run is missing. " +
        "Sample less often, or enlarge it with Profile.init(n = ...).",
    ],
  ],
  [
    "shared",
    [
      "not-recorded",
      "the program used Julia's profiler itself, which stopped or cleared this recording. " +
        "Take out its calls of Profile, or save what they record with Profpipe.jl.",
    ],
  ],
  [
    "workers",
    [
      "not-recorded",
      "the allocations of the program's workers were not recorded. Use Profpipe.jl in each of them.",
    ],
  ],
]);
