// The three kinds of line. Any field may be missing, and indents do not survive every copy and paste.
//
//   shop 4100/4101 [002] 1224.147545:     250000 cpu-clock:u:      a header, perhaps with one call after it
//   	          401169 price+0x30 (/srv/shop)                        a call
//     /src/shop.c:8                                                 the place of the call above

/** perf pads a period to this width, and an address to the other. A thread's id is narrower. */
const [PERIOD_WIDTH, ADDRESS_WIDTH] = [10, 16];

export interface Call {
  readonly address: string;
  readonly symbol: string;
  /** The program or library. perf gives none for an inlined call. */
  readonly dso: string | undefined;
  readonly inlined: boolean;
  readonly file?: string;
  readonly line?: number;
  /** The numbers of its frames, once a sample has had it. */
  sites?: readonly number[];
}

/** The fields that perf prints after a sample's calls, in its order. */
const TRAILER = new RegExp(
  [
    // Registers, branches, the instruction, and instructions per cycle.
    /(?: ABI:\d | \S{1,999}\/[MP-]N?\/[X-]\/[A-]\/\d| ilen: \d| insn: [\da-f]{2}\b|(?<=\S|^)\t\t(?![\da-f]{4,16} )| \t IPC: ).*$|/,
    // The physical address, and the sizes of pages.
    /(?<!\t {0,15})(?:(?= [ \da-f]{15}) {1,15}[\da-f]{1,15})?(?: (?:N\/A|\d{1,4}[BKMGT])){0,2}$/,
  ]
    .map(({ source }) => source)
    .join(""),
);

export function withoutTrailer(line: string): string {
  const text = line.trimEnd();
  return text.slice(0, TRAILER.exec(text)?.index).trimEnd();
}

export function parseCall(line: string): Call | undefined {
  // Older versions of Android's simpleperf have a tab after the address.
  const [start, address] = /^\s*([\da-f]{1,16})(?: +(?=\S)|\t(?=\S.*\)\s*$))/.exec(line) ?? [];
  if (start === undefined || address === undefined) return undefined;
  const rest = withoutTrailer(line).slice(start.length);
  // What follows a program is a field that is not known here.
  const [, withOffset, afterOffset] =
    /^(.*?)\+0x[\da-f]{1,16}(?: \((.{0,4096}?)\)(?:$|\s[^()]{0,4096}$)|$)/.exec(rest) ?? [];
  const last = withOffset === undefined ? /(?:^| )\(((?:[^()]|\([^()]*\))*)\)$/.exec(rest) : null;
  if (withOffset === undefined && !last && (rest === "" || start.length <= ADDRESS_WIDTH))
    return undefined;
  const dso = ((afterOffset as string | undefined) ?? last?.[1])?.replace(/\+0x[\da-f]+$/, "");
  const symbol = (withOffset as string | undefined) ?? rest.slice(0, last?.index);
  return {
    address,
    symbol,
    dso: dso === "inlined" ? undefined : dso,
    inlined: dso === "inlined",
    sites: undefined,
  };
}

/** `call` with what a line of `-F +srcline` says of it. */
export function locate(call: Call, text: string): Call | undefined {
  const found =
    /^\s+(?:(\S.*):(\d+)(?: \(discriminator \d+\))?|:0|\S*\[[\da-f]+\]|\S+\+(?:0x)?[\da-f]+)( \(inlined\))?\s*$/.exec(
      withoutTrailer(text),
    );
  if (!found) return undefined;
  const [, file, line, inlined] = found;
  const isKnown = line !== undefined && file !== "??";
  return {
    ...call,
    sites: undefined,
    inlined: call.inlined || Boolean(inlined),
    ...(isKnown && { file, line: Number(line) }),
  };
}

export interface Who {
  /** The thread's name, which is the program's unless it was set. */
  readonly comm: string;
  readonly pid: number | undefined;
  readonly tid: number | undefined;
}

export interface Header {
  /** What `parseWho` takes. It is the same for many samples. */
  readonly who: string;
  /** Seconds and their fraction, apart, since a double cannot hold both. */
  readonly seconds: number;
  readonly nanoseconds: number;
  readonly period: number;
  readonly event: string;
  /** The call of a sample without a stack, or a tracepoint's arguments, or both. */
  readonly rest: string;
}

// Older versions of simpleperf have two tabs after the time, and the oldest do not pad its microseconds.
const TIMED =
  /^(.{0,200}?)(?:^|\s)(\d{1,15})\.(\d{6}|\d{9}|\d{1,5}(?=:\t\t)):(?:(?: {1,11}|\s{1,20}(?=\d+ [a-z]\S*:\s*$))(\d{1,20})(?=\s|$))?(?:\s+([^\s\d]\S*):(?=\s|$))?(.*)/s;
const TIME_OF_DAY = / ?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+ ?/;
const NAMED = /^(.{0,200}?)(?:^|\s)([A-Za-z_]\S{0,200}):(?=\s|$)(.*)/s;

/** A header that has a time, which no other line has. What it lacks is NaN or empty. */
export function parseTimedHeader(line: string): Header | undefined {
  const found = TIMED.exec(line);
  if (!found) return undefined;
  const [, front, seconds, fraction, period, event = "", rest] = found;
  const nanoseconds = Number(fraction) * (fraction.length === 9 ? 1 : 1000);
  const who = front.replace(TIME_OF_DAY, "");
  return { who, seconds: Number(seconds), nanoseconds, period: Number(period), event, rest };
}

/** Any short line could be a header without a time. Only the calls that follow can tell. */
export function parseUntimedHeader(text: string): Header {
  const line = withoutTrailer(text).replace(TIME_OF_DAY, " ");
  const named = NAMED.exec(line);
  const event = named?.[2] ?? "";
  const at = named ? named[1].length : callIndex(line);
  // A data address or a weight is as wide as an address, and wider than a period.
  const front = line
    .slice(0, at)
    .trimEnd()
    .replace(/(?<=\S)(?: (?=[ \da-f]{16}) {1,15}[\da-f]{1,15}| {15}0){1,4}$/, "");
  const rest = named?.[3] ?? line.slice(at);
  const last = /(?<=\S|^) *\d{1,20}$/.exec(front.slice(-200))?.[0] ?? "";
  const isPeriod = last.length >= PERIOD_WIDTH + Number(last !== front);
  const who = isPeriod ? front.slice(0, -last.length) : front;
  return {
    who,
    seconds: NaN,
    nanoseconds: NaN,
    period: isPeriod ? Number(last) : NaN,
    event,
    rest,
  };
}

/** Where an address of full width begins after other text, or else the line's length. */
function callIndex(line: string): number {
  return (
    /(?<=\S) +(?=[\da-f]+(?<= [ \da-f]{16}) \S)/.exec(line.slice(0, 2000))?.index ?? line.length
  );
}

/** The end of a header from its last address of full width. Those before it are of data. */
export function lastCallIn(rest: string): string {
  const addresses = [
    ...withoutTrailer(rest.slice(0, 4000)).matchAll(/(?<! ) +[\da-f]{1,16}(?= \S)/g),
  ];
  return rest.slice(addresses.findLast(([text]) => text.length > ADDRESS_WIDTH)?.index ?? 0);
}

export function parseWho(text: string): Who {
  const bare = text
    .trim()
    .replace(/\s+/g, " ")
    .replace(/(?<=\d|\]) [KUHGgMESp]{1,5}$/, "")
    .replace(/ ?\[-?\d+\]$/, "");
  const ids = /(?:^| )(?:(-?\d{1,10})\/)?(-?\d{1,10})$/.exec(bare);
  const [pid, tid] = [ids?.[1], ids?.[2]].map((id) => (id === undefined ? id : Number(id)));
  return { comm: bare.slice(0, ids?.index), pid, tid };
}
