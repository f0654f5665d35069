// The names that `record` gives to heap dumps, which reports read too.

/** Most dumps are taken in turn. The last before memory ran out is called after that. */
export type DumpKind = "" | "peak" | "out-of-memory";

export interface DumpName {
  readonly path: string;
  readonly folder: string;
  readonly kind: DumpKind;
  /** Rises from each dump of a thread to the next. */
  readonly order: number;
}

const NAME = /^(?:(.*)[/\\])?(\d{4,})(?:-(peak|out-of-memory))?\.heapsnapshot$/s;

export function parseDumpName(path: unknown): DumpName | undefined {
  const match = typeof path === "string" && NAME.exec(path);
  if (!match) return undefined;
  const [, folder = ".", number, kind = ""] = match;
  const order = Number(number) - (kind === "peak" ? 0.5 : 0);
  return { path: match.input, folder, kind: kind as DumpKind, order };
}
