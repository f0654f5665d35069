import type { Unit } from "@profpipe/core";
import { parseQuantity } from "@profpipe/reducer-budget";
import { InvalidArgumentError } from "commander";

/** What a report says of its weight. */
export interface Weight {
  readonly metric: string;
  readonly unit: Unit;
  readonly total: number;
}

/** A least weight, in the metric's unit. The user gives an amount, or a share of the total. */
export type Threshold = (weight: Weight) => number;

export function parseThreshold(text: string): Threshold {
  const [, figure, suffix] = /^([\d.][\d.,]*) ?(%|\p{L}*)$/u.exec(text) ?? [];
  const share = Number(figure);
  if (figure === undefined || (suffix === "%" && Number.isNaN(share))) {
    throw new InvalidArgumentError(
      "Expected an amount such as 100, 64KiB or 2ms, or a share such as 2%.",
    );
  }
  if (suffix === "%") return ({ total }) => (Math.abs(total) * share) / 100;
  return ({ metric, unit }) => parseQuantity(text, { name: metric, unit });
}
