import type { Input } from "@profpipe/core";
import type { ProfileHeader } from "./profile.js";

export interface Figures {
  readonly calls: number | undefined;
  readonly count: number;
}

/** One type's line. The 2019 layout knows neither calls nor frees. */
export interface Row {
  readonly type: string;
  readonly bytesEach: number;
  readonly allocated: Figures;
  readonly freed?: Figures;
}

const SIZE = String.raw`(\d+(?:\.\d+)? (?:bytes|KiB|MiB|GiB))`;
const GROUP = String.raw`\{ (-?\d+) calls, (\d+) objects, total ${SIZE} \}`;

const HEADER = /^--- MEMORY PROFILE REPORT \[([^\]]*)\]: (.*) ---$/;
// Names hold any punctuation, so rows are matched by their tails.
const ROW = new RegExp(`: (\\d+) bytes each, alloc${GROUP}, dealloc${GROUP}, remain${GROUP}$`);
const ROW_2019 = new RegExp(`: (\\d+) items, (\\d+) bytes each, total ${SIZE}$`);

export const TOTAL_BYTES: RegExp = new RegExp(
  `^Total bytes allocated: ${SIZE}, deallocated: ${SIZE}, remaining: ${SIZE}$`,
);
export const TOTAL_CALLS: RegExp = /^Total calls alloc: (\d+), dealloc: (\d+), remain: (-?\d+)$/;
export const TOTAL_2019: RegExp = new RegExp(`^Total bytes used: ${SIZE}$`);

const UNITS = ["bytes", "KiB", "MiB", "GiB"];

export function parseHeader(line: string): ProfileHeader | undefined {
  const match = HEADER.exec(line);
  return match ? { kind: match[1], name: match[2] } : undefined;
}

export function isRow(line: string): boolean {
  return ROW.test(line) || ROW_2019.test(line);
}

/** The row on this line, if it has one. A row whose figures contradict each other is a fault. */
export function parseRow(line: string, input: Input): Row | undefined {
  const old = ROW_2019.exec(line);
  if (old) {
    const [count, bytesEach] = [Number(old[1]), Number(old[2])];
    const type = line.slice(0, old.index);
    checkSize(input, `the objects of "${type}"`, count * bytesEach, old[3]);
    return { type, bytesEach, allocated: { calls: undefined, count } };
  }

  const match = ROW.exec(line);
  if (!match) return undefined;
  const type = line.slice(0, match.index);
  const bytesEach = Number(match[1]);
  const [allocated, freed, remaining] = [2, 5, 8].map((at) => {
    const figures = { calls: Number(match[at]), count: Number(match[at + 1]) };
    checkSize(input, `the objects of "${type}"`, figures.count * bytesEach, match[at + 2]);
    return figures;
  });
  if (![bytesEach, allocated.count, allocated.calls, freed.calls].every(isCount)) {
    input.fail(`a figure of "${type}" is negative or too large to count exactly`);
  }
  if (
    remaining.count !== allocated.count - freed.count ||
    !isDifference(match[8], allocated.calls, freed.calls)
  ) {
    input.fail(`what remains of "${type}" is not what was allocated less what was freed`);
  }
  return { type, bytesEach, allocated, freed };
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** More frees than allocating calls wrap around, since the compiler subtracts unsigned. */
export function isDifference(printed: string, allocated: number, freed: number): boolean {
  const difference = BigInt(allocated - freed);
  return printed === String(difference) || printed === String(BigInt.asUintN(64, difference));
}

/** Fails unless `printed`, such as `1.06 KiB`, is `bytes` rounded to its number of decimals. */
export function checkSize(input: Input, subject: string, bytes: number, printed: string): void {
  if (!isCount(bytes)) input.fail(`${subject} have too many bytes to count exactly`);
  const [figure, unit] = printed.split(" ");
  const decimals = figure.split(".").at(1)?.length ?? 0;
  const exact = bytes / 1024 ** UNITS.indexOf(unit);
  if (Math.abs(exact - Number(figure)) <= 0.5 * 10 ** -decimals + exact * 1e-12) return;
  input.fail(`${subject} add up to ${bytes} bytes, but the report says ${printed}`, {
    hint: "Lines were probably lost or changed when the output was copied.",
  });
}
