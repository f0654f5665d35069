import { formatValue, ProfpipeError, type Unit } from "@profpipe/core";
import { amountIn, parseAmount, type Quantity } from "@profpipe/core/internal";
import { exceeds } from "./rows.js";
import type { Run } from "./run.js";

export interface AllowanceOptions {
  readonly maxGrowth?: string;
  readonly minDelta?: Quantity;
}

/** How far a figure may grow. */
export interface Allowance {
  readonly unit: Unit;
  /** A share of the baseline if `isRatio`, and otherwise an amount. */
  readonly most: number;
  readonly isRatio: boolean;
  /** Growth below this passes in any case. */
  readonly least: number;
}

/** Checks the options' own spelling at once, and their units later. */
export function parseAllowance({
  maxGrowth = "0%",
  minDelta = 0,
}: AllowanceOptions): (run: Run) => Allowance {
  const growth = parseAmount("max-growth", maxGrowth);
  const noise = parseAmount("min-delta", minDelta);
  if (growth.unit === undefined && growth.value !== 0) {
    throw new ProfpipeError("usage", `${growth.given} has no unit`, {
      hint: (spell) =>
        `Write 5% or the like for a percentage. For a plain count, use ${spell("minDelta")}.`,
    });
  }
  const isRatio = growth.unit === "ratio";
  return ({ metric, origins: [{ metrics }] }) => ({
    unit: metric.unit,
    most: isRatio ? growth.value : amountIn(growth, metric, metrics),
    isRatio,
    least: amountIn(noise, metric, metrics),
  });
}

function grown({ most, isRatio }: Allowance, before: number): number {
  return before + (isRatio ? most * Math.abs(before) : most);
}

/** The most that a figure may become. */
export function limitOf(allowance: Allowance, before: number): number {
  return Math.max(grown(allowance, before), before + allowance.least);
}

export function isBroken(allowance: Allowance, before: number, after: number): boolean {
  return exceeds(after, grown(allowance, before)) && !exceeds(before + allowance.least, after);
}

/** `5% or under 64.0 KiB` */
export function describeAllowance({ unit, most, isRatio, least }: Allowance): string {
  const growth = isRatio ? `${Number((most * 100).toPrecision(12))}%` : formatValue(most, unit);
  return least > 0 ? `${growth} or under ${formatValue(least, unit)}` : growth;
}
