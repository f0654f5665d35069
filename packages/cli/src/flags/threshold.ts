import { InvalidArgumentError } from "commander";

/** A least weight: a number in the metric's unit, or a share of the total. */
export type Threshold = (total: number) => number;

export function parseThreshold(text: string): Threshold {
  const [, figure, percent] = /^(\d+(?:\.\d+)?)(%?)$/.exec(text) ?? [];
  if (figure === undefined) {
    throw new InvalidArgumentError(
      "Expected a number in the metric's unit, or a share such as 2%.",
    );
  }
  return (total) => (percent ? (Math.abs(total) * Number(figure)) / 100 : Number(figure));
}
