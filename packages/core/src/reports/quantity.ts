import { ProfpipeError } from "../errors.js";
import type { Metric, Unit } from "../events/origin.js";

/** A number in the metric's own unit, or text with a unit: `"50MiB"`, `"2.5 ms"`, `"10k"`. */
export type Quantity = number | string;

/** A quantity whose unit has yet to be checked against a metric. */
export interface Amount {
  /** The option and its value as given, for messages. */
  readonly given: string;
  readonly value: number;
  /** `undefined` for a bare number, which suits any metric. */
  readonly unit: Unit | undefined;
}

const SUFFIXES: readonly (readonly [suffix: RegExp, unit: Unit, factor: number])[] = [
  [/^(b|bytes?)$/i, "bytes", 1],
  [/^kib$/i, "bytes", 2 ** 10],
  [/^mib$/i, "bytes", 2 ** 20],
  [/^gib$/i, "bytes", 2 ** 30],
  [/^tib$/i, "bytes", 2 ** 40],
  [/^kb$/i, "bytes", 1e3],
  [/^mb$/i, "bytes", 1e6],
  [/^gb$/i, "bytes", 1e9],
  [/^tb$/i, "bytes", 1e12],
  [/^ns$/, "nanoseconds", 1],
  [/^[u\u00b5\u03bc]s$/, "nanoseconds", 1e3],
  [/^ms$/, "nanoseconds", 1e6],
  [/^s$/, "nanoseconds", 1e9],
  [/^min$/, "nanoseconds", 60e9],
  [/^k$/i, "count", 1e3],
  [/^M$/, "count", 1e6],
  [/^%$/, "ratio", 1e-2],
];

// A comma must be followed by three digits, so that `1,5MiB` is refused and not read as 15.
const QUANTITY = /^(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?(?:e\d+)?|\.\d+) ?(\D*)$/;

const EXAMPLES = new Map([
  ["bytes", "50MiB"],
  ["nanoseconds", "20ms"],
]);

export function parseAmount(option: string, quantity: Quantity): Amount {
  const given = `${option} ${quantity}`.trim();
  if (typeof quantity === "number" && quantity >= 0 && quantity < Infinity) {
    return { given, value: quantity, unit: undefined };
  }
  const [, digits = "", suffix] = QUANTITY.exec(String(quantity).trim()) ?? [];
  const figure = Number.parseFloat(digits.replaceAll(",", ""));
  const [, unit, factor = 1] = SUFFIXES.find(([spelling]) => spelling.test(suffix)) ?? [];
  if (Number.isFinite(figure * factor) && (unit || suffix === "")) {
    // Fifteen digits make 4.35ms exactly 4350000.
    return {
      given,
      value: factor === 1 ? figure : Number((figure * factor).toPrecision(15)),
      unit,
    };
  }
  throw new ProfpipeError("usage", `${given} is not an amount`, {
    hint: "Write a number from 0 up and its unit, such as 50MiB, 20ms or, for a count, 10000.",
  });
}

/** A quantity as a number in the metric's unit: `"2KiB"` is 2048. One of another unit is an error. */
export function parseQuantity(quantity: Quantity, metric: Metric): number {
  return amountIn(parseAmount("", quantity), metric, []);
}

/** A least weight, once it is known what is measured and how much of it there is. */
export type Threshold = (weight: { metric: string; unit: Unit; total: number }) => number;

/** Reads an amount or a share of the total, such as `"64KiB"` or `"2%"`. Bad spelling throws at once. */
export function parseThreshold(quantity: Quantity): Threshold {
  const amount = parseAmount("", quantity);
  return ({ metric, unit, total }) => {
    if (amount.unit !== "ratio") return amountIn(amount, { name: metric, unit }, []);
    // Fifteen digits make 7% of 100 exactly 7.
    return Number((Math.abs(total) * amount.value).toPrecision(15));
  };
}

/** The amount in the metric's unit. `others` are the capture's metrics, to suggest one from. */
export function amountIn(amount: Amount, metric: Metric, others: readonly Metric[]): number {
  const { given, value, unit = metric.unit } = amount;
  if (unit === metric.unit) return value;
  const fitting = others.find((other) => other.unit === unit);
  const example = EXAMPLES.get(metric.unit) ?? "10000";
  throw new ProfpipeError(
    "usage",
    `${given} does not suit the metric "${metric.name}", whose unit is ${metric.unit}`,
    {
      hint: (spell) =>
        `Give an amount such as ${example}` +
        (fitting ? `, or choose another metric (${spell("metric", fitting.name)}).` : "."),
    },
  );
}
