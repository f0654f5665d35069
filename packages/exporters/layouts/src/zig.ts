import {
  type Exporter,
  formatLocation,
  type Place,
  printable,
  type Report,
  type Sections,
  type Table,
} from "@profpipe/core";
import { fixed, whole } from "./fixed.js";
import { createLayout, misfit, originsOf } from "./layout.js";

interface Figures {
  readonly calls: number | null;
  readonly count: number;
  readonly bytes: number;
}

interface Row extends Place {
  readonly bytesEach: number | null;
  readonly allocated: Figures;
  readonly freed: Figures;
  readonly remaining: Figures;
}

interface Ledger extends Table<Row> {
  readonly totals: Row;
}

const UNITS = ["bytes", "KiB", "MiB", "GiB"];
const INTERNED = "interned_";

/**
 * The layout of the Zig stage1 compiler's `-fmem-report`, with its interning report. It takes what
 * `ledger()` makes.
 */
export function zigLayout(): Exporter<Table | Sections> {
  const description = "Memory per type, as the Zig stage1 compiler's -fmem-report prints it";
  return createLayout({ name: "zig", description, accepts: ["sections", "table"] }, linesOf);
}

function* linesOf(report: Table | Sections): Iterable<string> {
  for (const section of report.kind === "sections" ? report.sections : [report]) {
    if (!isLedger(section)) throw misfit("zig", "a ledger", section);
    yield* isLiveOnly(section) ? lines2019(section) : lines2020(section);
  }
}

function isLedger(report: Report): report is Ledger {
  return report.kind === "table" && report.totals !== undefined && "remaining" in report.totals;
}

/** Sizes, but neither calls nor frees: just what the older layout shows. */
function isLiveOnly({ rows, totals }: Ledger): boolean {
  const hasSizes = rows.every(({ bytesEach }) => bytesEach !== null);
  return hasSizes && totals.allocated.calls === null && totals.freed.count === 0;
}

function* lines2020(ledger: Ledger): Iterable<string> {
  const counters = counterLines(ledger);
  if (counters.length > 0) {
    yield* ["", "--- IR INTERNING REPORT ---", ...counters.map((line) => `  ${line}`)];
  }
  const origin = originsOf(ledger).at(0);
  const kind = origin?.detail ?? origin?.format ?? "";
  yield "";
  yield printable(`--- MEMORY PROFILE REPORT [${kind}]: ${origin?.name ?? ledger.name} ---`);
  for (const row of ledger.rows) {
    const { bytesEach, allocated, freed, remaining } = row;
    yield (
      `  ${nameOf(row)}: ${known(bytesEach)} bytes each, ` +
      `alloc${group(allocated)}, dealloc${group(freed)}, remain${group(remaining)}`
    );
  }
  const { allocated, freed, remaining } = ledger.totals;
  yield "";
  yield (
    `  Total bytes allocated: ${size(allocated)}, ` +
    `deallocated: ${size(freed)}, remaining: ${size(remaining)}`
  );
  yield (
    `  Total calls alloc: ${known(allocated.calls)}, ` +
    `dealloc: ${known(freed.calls)}, remain: ${known(remaining.calls)}`
  );
}

function* lines2019(ledger: Ledger): Iterable<string> {
  for (const row of ledger.rows) {
    const { bytesEach, remaining } = row;
    yield (
      `${nameOf(row)}: ${whole(remaining.count)} items, ` +
      `${known(bytesEach)} bytes each, total ${size(remaining, 2)}`
    );
  }
  yield `Total bytes used: ${size(ledger.totals.remaining, 2)}`;
  const counters = counterLines(ledger);
  if (counters.length > 0) yield* ["", ...counters];
}

function counterLines({ captures = [] }: Ledger): string[] {
  const sums = new Map<string, number>();
  for (const [name, times] of captures.flatMap(({ counters }) => Object.entries(counters))) {
    if (name.startsWith(INTERNED)) sums.set(name, (sums.get(name) ?? 0) + times);
  }
  return Array.from(sums, ([name, times]) =>
    printable(`${name.slice(INTERNED.length)}: interned ${times} times`),
  );
}

function nameOf(row: Row): string {
  return printable(row.file ? `${row.name} (${formatLocation(row)})` : row.name);
}

function group(figures: Figures): string {
  const { calls, count } = figures;
  return `{ ${known(calls)} calls, ${whole(count)} objects, total ${size(figures)} }`;
}

function known(figure: number | null): string {
  return figure === null ? "?" : whole(figure);
}

/** A unit is used only above its size, so 1024 bytes are `1024.000 bytes`. */
function size({ bytes }: Figures, decimals = 3): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, i) => Math.abs(bytes) > 1024 ** i),
  );
  return `${fixed(bytes / 1024 ** power, decimals)} ${UNITS[power]}`;
}
