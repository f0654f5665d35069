import type { Frame, Input, Output, Stack } from "@profpipe/core";
import { createLabeller, type Labeller, printedPath, type ProfileRecord } from "../profile.js";
import { Fields, flag, id, integer, list, size, text } from "./fields.js";

/** The key of the array of records, which also says what they are. */
export type RecordKind = "allocs" | "samples";

/** Turns parsed JSON into frames and records, and refuses what has the wrong shape. */
export class RecordDecoder {
  readonly #kind: RecordKind;
  readonly #input: Input;
  readonly #out: Output;
  readonly #labels: Labeller;

  constructor(kind: RecordKind, input: Input, out: Output) {
    this.#kind = kind;
    this.#input = input;
    this.#out = out;
    this.#labels = createLabeller(out);
  }

  /** `frames`, leaf first, stand in for the record's own `stacktrace` when given. */
  record(value: unknown, frames?: readonly Frame[]): ProfileRecord {
    const isSample = this.#kind === "samples";
    const fields = new Fields(value, isSample ? "a sample" : "an allocation", this.#input);
    const trace = fields.required("stacktrace", list);
    const stack = this.#stackOf(frames ?? trace.map((frame) => this.frame(frame)));
    const task = fields.optional("task", id);
    const thread = fields.optional("thread", id);
    const labels = this.#labels(task, thread, fields.optional("sleeping", flag));
    if (isSample) return { stack, labels, bytes: 0 };
    const type = fields.optional("type", text);
    return { stack, labels, type, bytes: fields.required("size", size) };
  }

  frame(value: unknown): Frame {
    const fields = new Fields(value, "a frame", this.#input);
    const shortFile = fields.optional("short_file", text);
    const packageName = fields.optional("package", text) ?? "";
    return this.#out.frame({
      func: { name: fields.required("func", text), file: fields.required("file", text) },
      line: fields.required("line", integer),
      internal: fields.optional("from_c", flag),
      inlined: fields.optional("inlined", flag),
      address: fields.optional("pointer", id)?.toString(),
      displayName: fields.optional("signature", text),
      displayPath: shortFile === undefined ? undefined : printedPath(packageName, shortFile),
    });
  }

  #stackOf(leafFirst: readonly Frame[]): Stack {
    let stack: Stack = null;
    for (let i = leafFirst.length - 1; i >= 0; i--) stack = this.#out.push(stack, leafFirst[i]);
    return stack;
  }
}
