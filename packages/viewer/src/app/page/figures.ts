// Figures and names as text.
import {
  fieldOf,
  formatLocation,
  formatName,
  formatValue,
  type Place,
  printable,
  type Unit,
} from "@profpipe/core";
import type { Column, Figures } from "../protocol.js";

export function signed(value: number, unit: Unit): string {
  const text = formatValue(Math.abs(value), unit);
  // What rounds to nothing has no direction.
  return /[1-9]/.test(text) ? `${value < 0 ? "-" : "+"}${text}` : text;
}

export function share(part: number, whole: number): string {
  return whole === 0 ? "" : signed(part / whole, "ratio").replace("+", "");
}

/** @param isBound - True if the figure may be too low. */
export function amountOf(value: number, unit: Unit, isBound: boolean | undefined): string {
  return `${isBound ? "≥ " : ""}${formatValue(value, unit)}`;
}

export function textOf(holder: object, field: Column): string {
  const value = fieldOf(holder, field.key);
  if (typeof value === "boolean") return field.words?.[`${value}`] ?? String(value);
  if (typeof value !== "number") return typeof value === "string" ? printable(value) : "";
  if (field.unit === undefined) return String(value);
  if (field.signed) return signed(value, field.unit);
  return `${field.bound ? `${field.bound} ` : ""}${field.margin ? "±" : ""}${formatValue(value, field.unit)}`;
}

export function nameOf(place: Place): string {
  return printable(formatName(place));
}

/** Without the folders of its package, which Go puts first and which many functions share. */
export function shortName(name: string): string {
  return name.replace(/^(?:[\w.@-]+\/){2,}(?=[\w.@-]+\.)/, "…/");
}

export function locationOf(place: Place): string {
  return place.file === place.name ? "" : printable(formatLocation(place));
}

/** True for a change that the runs, or the sampling, cannot tell from none. */
export function isNoise({
  delta,
  significant,
  samplingError = 0,
}: {
  delta?: number;
  significant?: boolean;
  samplingError?: number;
}): boolean {
  return delta !== undefined && !(significant ?? Math.abs(delta) > samplingError);
}

/** True for a name whose end says more than its start: a path, or a name with a location. */
export function endsInPlace({ name, file }: Place): boolean {
  return name === file || /:\d+[)}]?$/.test(name);
}

interface LineOptions {
  readonly unit: Unit;
  /** What shares are of. */
  readonly total: number;
  readonly hasSelf?: boolean;
  readonly isBound?: boolean;
  /** True on a page whose smallest calls were merged, where margins may be a little too wide. */
  readonly isCut?: boolean;
}

/** A frame's figures, each with its title and a remark. */
export function linesOf(figures: Figures, options: LineOptions): string[][] {
  const { unit, hasSelf, isBound, isCut } = options;
  const amount = (value: number): string => amountOf(value, unit, isBound);
  const whole = isBound ? 0 : options.total;
  if ("total" in figures) {
    const { total, self } = figures;
    const own = hasSelf && self !== undefined ? [["Self", amount(self), share(self, whole)]] : [];
    return [["Total", amount(total), share(total, whole)], ...own];
  }
  const { before, after, delta, ratio, status, noise, samplingError } = figures;
  const margin = noise ?? samplingError;
  const verdict =
    delta === 0 ? "" : isNoise(figures) ? "only noise" : noise === undefined ? "beyond it" : "real";
  return [
    ["Before", amount(before), ""],
    ["After", amount(after), ""],
    ["Change", signed(delta, unit), status ?? (ratio === null ? "" : signed(ratio, "ratio"))],
    ...(margin === undefined
      ? []
      : [
          [
            noise === undefined ? "Sampling" : "Noise",
            `${isCut && noise ? "≤ " : ""}±${amount(margin)}`,
            verdict,
          ],
        ]),
    ...(hasSelf && figures.self ? [["Change in self", signed(figures.self.delta, unit), ""]] : []),
  ];
}
