// Both formats are trees whose nodes state their totals.
import {
  checkMemory,
  type FrameInit,
  type Input,
  type JsonReader,
  type Output,
  type Stack,
} from "@profpipe/core";

export type Fields = Readonly<Record<string, unknown>>;

export function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function amountOf(value: unknown, key: string, input: Input): number {
  if (typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER) return value;
  return input.fail(`a "${key}" is missing, or is no amount`);
}

/** A node as far as it has been read. */
export interface Entry {
  /** Its place in the list, where parents come first, or -1. */
  readonly parent: number;
  /** What its parent's "Children" calls it, if that is an object. */
  readonly key: string;
  readonly fields: Map<string, unknown>;
}

/** Reads a node and all below it into `entries`. */
export async function readEntry(
  json: JsonReader,
  entries: Entry[],
  parent = -1,
  key = "",
): Promise<void> {
  checkMemory();
  const fields = new Map<string, unknown>();
  const own = entries.push({ parent, key, fields }) - 1;
  await json.members(async (name) => {
    if (name === "Children") await readChildren(json, entries, own);
    else fields.set(name, await json.value());
  });
}

/** Luau writes an empty table as an array, whatever it stands for. */
export async function readChildren(
  json: JsonReader,
  entries: Entry[],
  parent: number,
): Promise<void> {
  const type = await json.peek();
  if (type === "array") await json.items(() => readEntry(json, entries, parent));
  else if (type !== "null") await json.members((key) => readEntry(json, entries, parent, key));
}

export interface TreeNode {
  readonly parent: number;
  readonly func: FrameInit["func"];
  /** Undefined if the file is cut short before it. */
  readonly total: number | undefined;
}

/** Each node's stack, and what is left of its total without its children's. Parents come first. */
export function weigh(nodes: readonly TreeNode[], out: Output): { stack: Stack; rest: number }[] {
  const below = new Float64Array(nodes.length);
  for (let node = nodes.length - 1; node >= 0; node--) {
    const { parent, total = below[node] } = nodes[node];
    if (parent >= 0) below[parent] += total;
  }
  const stacks: Stack[] = [];
  return nodes.map(({ parent, func, total }, node) => {
    stacks.push(out.push(stacks[parent] ?? null, out.frame({ func })));
    return { stack: stacks[node], rest: total === undefined ? 0 : total - below[node] };
  });
}
