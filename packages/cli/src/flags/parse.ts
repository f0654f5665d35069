import { defaultLimits, type Limits, ProfpipeError } from "@profpipe/core";
import { type Command, InvalidArgumentError } from "commander";
import type { FilterFlags } from "./flags.js";

/** For a flag that may be given several times. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Makes it an error to give one of these flags two different values. */
export function refuseRepeats(command: Command, flags: readonly string[]): void {
  for (const flag of flags) {
    const values = new Set<unknown>();
    command.on(`option:${flag}`, (value) => {
      if (values.add(value).size === 1) return;
      throw new ProfpipeError("usage", `--${flag} is given twice, and takes one value`);
    });
  }
}

/** For a list that may be given with commas, or by repeating the flag. */
export function parseList(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...value.split(",").map((each) => each.trim())];
}

export function parseNumber(text: string): number {
  const value = text.trim() === "" ? NaN : Number(text);
  if (!Number.isFinite(value)) throw new InvalidArgumentError("Expected a number.");
  return value;
}

export function parseNonNegative(text: string): number {
  const value = parseNumber(text);
  if (value < 0) throw new InvalidArgumentError("Expected 0 or more.");
  return value;
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Expected a whole number, 0 or more.");
  return Number(text);
}

/** `all` and 0 both mean no limit. */
export function parseLimit(text: string): number {
  return (text === "all" ? 0 : parseCount(text)) || Infinity;
}

export function parsePer(text: string): FilterFlags["per"] {
  const [count, ...name] = text.split(":");
  if (!(parseNumber(count) > 0))
    throw new InvalidArgumentError("Expected N:NAME, such as 600:frame.");
  return { count: Number(count), name: name.join(":") || "unit" };
}

export function parseWhere(text: string, earlier?: readonly string[]): string[] {
  if (text.indexOf("=") < 1) throw new InvalidArgumentError("Expected LABEL=VALUE.");
  return collect(text, earlier);
}

export function parseRaise(text: string, earlier: Partial<Limits> = {}): Partial<Limits> {
  const [name, value = ""] = text.split("=");
  if (!Object.hasOwn(defaultLimits, name)) {
    throw new InvalidArgumentError(`The limits are ${Object.keys(defaultLimits).join(", ")}.`);
  }
  return { ...earlier, [name]: parseNonNegative(value) };
}
