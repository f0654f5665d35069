// Conditions on labels, such as `thread=main` or `game_frame=30..40`.
import type { OperatorPlugin } from "@profpipe/core";
import { chain } from "@profpipe/core/internal";
import { type LabelRange, labelTest, where as withLabel } from "@profpipe/operators";
import { text } from "../options.js";
import { alternatives } from "./patterns.js";

export interface WhereQuery {
  readonly where?: readonly string[];
}

/** Values of one label are alternatives; different labels must all match. */
export const where: OperatorPlugin<WhereQuery> = {
  apiVersion: 1,
  name: "where",
  options: {
    where: text(
      "<label=value>",
      "keep only events with this label, type or class, or a range such as 30..40",
      {
        repeatable: true,
        widens: true,
        parse(condition) {
          if (condition.indexOf("=") < 1) throw new Error("Expected LABEL=VALUE.");
          return condition;
        },
      },
    ),
  },
  stage: "events",
  needs(query) {
    const wanted = [...conditionsOf(query)];
    const tests = wanted.map(
      ([label, values]) => [label, labelTest(values.flatMap(valuesOf))] as const,
    );
    return { labels: wanted.map(([label]) => label), picks: new Map(tests), sums: true };
  },
  operator: (query, context) =>
    chain(
      [...conditionsOf(query)].map(([label, all]) =>
        alternatives((values, { onWarning }) =>
          withLabel(label, values.flatMap(valuesOf), {
            onWarning: (warning) => onWarning(warning, `${label}=${values.join()}`),
          }),
        )(all, context),
      ),
    ),
};

/** The values that a query asks of each label. */
export function conditionsOf({ where = [] }: WhereQuery): Map<string, string[]> {
  const wanted = new Map<string, string[]>();
  for (const [label, ...value] of where.map((each) => each.split("="))) {
    wanted.set(label, [...(wanted.get(label) ?? []), value.join("=")]);
  }
  return wanted;
}

/** Whoever picks an idle state by name means it to count. */
export function asksForIdle(query: WhereQuery): boolean {
  const states = conditionsOf(query).get("state") ?? [];
  return states.includes("idle") || states.includes("sleeping");
}

/** A label's own value may look like a range. */
function valuesOf(value: string): (string | LabelRange)[] {
  const ends = /^(-?\d+(?:\.\d+)?)?\.\.(-?\d+(?:\.\d+)?)?$/.exec(value)?.slice(1) as
    (string | undefined)[] | undefined;
  if (!ends?.some(Boolean)) return [value];
  const [min, max] = ends.map((end) => (end === undefined ? end : Number(end)));
  return [value, { min, max }];
}
