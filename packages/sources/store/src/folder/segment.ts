// A segment is one file of the same name in each table's folder for a day, and stands alone.
import { createHash, randomBytes } from "node:crypto";

export interface Segment {
  readonly day: string;
  readonly file: string;
  readonly layout: 1 | 2;
  /** The id of its capture, if it has only one. */
  readonly only?: bigint;
}

/** What a hidden file beside a segment's own says of it. Other engines skip such files. */
export type Mark = "draft" | "adding" | "removing";

/** Layout 1 has 63 random bits in decimal. Layout 2 has 64 in hexadecimal, and 32 that check them. */
const FILE = /^(?:\d{9,19}|([0-9a-f]{16})([0-9a-f]{8}))(?:-(\d{1,19}))?\.parquet$/;
/** The drafts of layout 1 have a number of their own. */
const MARKED = /^\.(.+\.parquet)\.(?:(adding|removing)|(?:\d{9,19}\.)?draft)$/;

export function newSegment(day: string, captures: readonly bigint[]): Segment {
  const random = randomBytes(8).toString("hex");
  const suffix = captures.length === 1 ? `-${captures[0]}` : "";
  return { day, file: `${random}${checkDigits(random)}${suffix}.parquet`, layout: 2 };
}

export function markedName({ file }: Segment, mark: Mark): string {
  return `.${file}.${mark}`;
}

/** It is `undefined` for a name that we never give. */
export function parseName(day: string, name: string): [Segment, Mark?] | undefined {
  const marked = MARKED.exec(name);
  const match = FILE.exec(marked?.[1] ?? name);
  if (!match) return undefined;
  const [file, random, digits, only] = match;
  if (random && digits !== checkDigits(random)) return undefined;
  const segment: Segment = {
    day,
    file,
    layout: random ? 2 : 1,
    only: only ? BigInt(only) : undefined,
  };
  return marked ? [segment, (marked.at(2) ?? "draft") as Mark] : [segment];
}

/** With these, no file of the user's has such a name by chance. */
function checkDigits(random: string): string {
  return createHash("sha256").update(`profpipe ${random}`).digest("hex").slice(0, 8);
}
