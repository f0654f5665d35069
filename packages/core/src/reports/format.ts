import { type Capture, capturesOf, type Origin, type Unit } from "../events/origin.js";
import { ESTIMATED_WAIT, waitMetrics } from "../events/waits.js";
import type { Place, Report } from "./report.js";

const SCALES: Readonly<Record<string, { step: number; names: readonly string[] } | undefined>> = {
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] },
  nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
};

/** A figure for people: `1.50 MiB`, `12.3 ms`, `1,204`, `26.6%`. The same in every locale. */
export function formatValue(value: number, unit: Unit): string {
  if (!Number.isFinite(value)) return String(value);
  if (unit === "ratio") return `${withCommas((value * 100).toFixed(1))}%`;
  const scale = Object.hasOwn(SCALES, unit) ? SCALES[unit] : undefined;
  if (!scale) return unit === "count" ? plain(value) : `${plain(value)} ${unit}`;
  if (value === 0) return "0";

  let scaled = value;
  let level = 0;
  for (; Math.abs(scaled) >= scale.step - 0.5 && level < scale.names.length - 1; level++) {
    scaled /= scale.step;
  }
  const figure = level === 0 ? plain(scaled) : withCommas(threeDigits(scaled));
  return `${figure} ${scale.names[level]}`;
}

/** Three significant digits, but never fewer than the whole part has. */
function threeDigits(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size < 9.995 ? 2 : Number(size < 99.95));
}

/** Without zeros at the end, so that a whole number stays one. */
function plain(value: number): string {
  const rounded = Math.abs(value) < 1 ? value.toPrecision(3) : threeDigits(value);
  return withCommas(String(Number(rounded)));
}

// By hand, because the first call of toLocaleString takes longer than reading a small capture.
function withCommas(figure: string): string {
  if (Math.abs(Number(figure)) < 1000) return figure;
  return figure.replace(/\d+/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ","));
}

const BAR_WIDTH = 40;
const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/** A bar of up to 40 characters, for a share from 0 to 1. */
export function formatBar(share: number): string {
  const eighths = share > 0 ? Math.max(1, Math.round(Math.min(1, share) * BAR_WIDTH * 8)) : 0;
  return "█".repeat(eighths >> 3) + EIGHTHS[eighths % 8];
}

/** A place's name for people, which is never empty. */
export function formatName({ name, file }: Place): string {
  if (name !== "") return name;
  return file ? "(anonymous)" : "(unknown)";
}

/** `file:line`, or as much of it as is known. */
export function formatLocation({ file = "", line = 0, displayPath = file }: Place): string {
  return line > 0 ? `${displayPath}:${line}` : displayPath;
}

// Control characters, line and paragraph separators, and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const ESCAPES: Readonly<Record<string, string | undefined>> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
};

/** Spells out what a terminal would obey or a line would break at, such as `\x1b` and `\n`. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(2, "0");
    return ESCAPES[character] ?? `\\${code.length > 2 ? "u" : "x"}${code}`;
  });
}

/** What a reader must know about a report's figures: cut short, sampled, scaled, and its notes. */
export function caveatsOf(report: Report): string[] {
  const { origins, captures = capturesOf(origins), notes = [] } = report;
  const described = origins.length > 0 ? origins : captures.map(({ origin }) => origin);
  const caveats = [...captures.flatMap(captureCaveats), ...described.flatMap(originCaveats)];
  const isOfWaits = "metric" in report && report.metric === waitMetrics.wait.name;
  return [...new Set([...caveats, ...(isOfWaits ? waitCaveats(captures) : []), ...notes])];
}

function waitCaveats(captures: readonly Capture[]): string[] {
  const estimated = captures.reduce(
    (sum, { counters }) => sum + (counters[ESTIMATED_WAIT] ?? 0),
    0,
  );
  return [
    "The waits of tasks that overlap add up, so they can come to more than the time that passed.",
    ...(estimated > 0
      ? [
          `Estimated in part: ${formatValue(estimated, "nanoseconds")} of all waits is placed by a sample of stacks.`,
        ]
      : []),
  ];
}

function captureCaveats({ origin: { source }, partial, warnings }: Capture): string[] {
  if (partial) return [`Partial: ${source} is cut short.`];
  const isIncomplete = warnings.some(({ incomplete }) => incomplete);
  return isIncomplete ? [`Incomplete: some of ${source} may be missing.`] : [];
}

function originCaveats({ sampleRate = 1, estimated, per, at }: Origin): string[] {
  const caveats: string[] = [];
  if (estimated) caveats.push("Estimated: scaled up from a sample.");
  else if (sampleRate < 1) caveats.push(`Sampled at a rate of ${sampleRate}; shown as recorded.`);
  if (at) caveats.push("At the peak: what was alive when most was.");
  if (per) caveats.push(`Per ${per.name}: divided by ${per.count}.`);
  return caveats;
}
