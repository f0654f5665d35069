import { type Labels, type ProfileEvent, valueOf } from "@profpipe/core";
import { concat, EMPTY, type MonoTypeOperatorFunction, type Observable } from "rxjs";
import { ConformanceError, type Finding, Findings, isRefusal } from "./failures.js";
import { findFlaw } from "./importer/well-formed.js";
import { DEEP, DEEP_PATHS, type EventKind, eventsOf, ODD_NAMES, PATHS } from "./pipeline/inputs.js";
import { checkCancellation, checkErrors, outputOf } from "./pipeline/streams.js";
import { stackText } from "./weights.js";

/** The options of {@link checkOperator}. */
export interface OperatorCheckOptions<E extends ProfileEvent = ProfileEvent> {
  /** The kinds of event that the operator takes. By default, all three. */
  readonly kinds?: readonly E["kind"][];
  /** True when it neither drops nor scales events, so that the total must stay as it is. */
  readonly conservesWeight?: boolean;
}

type Operator = MonoTypeOperatorFunction<ProfileEvent>;

const SUBJECT = "The operator";

/**
 * Checks an operator on made-up events: well-formed results, weight, reuse, two imports, odd names,
 * deep stacks, no events, errors and cancellation. It rejects with a {@link ConformanceError}.
 *
 * @example
 * ```ts
 * test("conforms", () => checkOperator(hide("log"), { conservesWeight: true }));
 * ```
 */
export async function checkOperator<E extends ProfileEvent>(
  given: MonoTypeOperatorFunction<E>,
  {
    kinds = ["sample", "allocation", "heap-object"],
    conservesWeight,
  }: OperatorCheckOptions<E> = {},
): Promise<void> {
  const operator = given as unknown as Operator;
  const findings = new Findings();
  for (const kind of kinds) {
    const first = await eventsFrom(operator, eventsOf(kind));
    // The other checks compare with these events.
    if (typeof first === "string") {
      const did = `Piped a few frozen events of the kind "${kind}", one of them without a stack.`;
      const fix =
        "Never write to an event: copy it with withFields(), and build stacks with frame.table. If it takes only some kinds of event, pass { kinds } to the kit.";
      throw new ConformanceError(SUBJECT, [
        { check: "events", did, expected: "well-formed events", got: first, fix },
      ]);
    }
    const same =
      (events: Observable<ProfileEvent>, did: string, fix: string) =>
      async (): Promise<Finding> => {
        const result = await eventsFrom(operator, events);
        const [expected, got] = [
          weightsText(first),
          typeof result === "string" ? result : weightsText(result),
        ];
        return got === expected ? undefined : { did, expected, got, fix };
      };
    const survives =
      (events: Observable<ProfileEvent>, did: string, fix: string) =>
      async (): Promise<Finding> => {
        const got = await eventsFrom(operator, events);
        return typeof got === "string"
          ? { did, expected: "well-formed events", got, fix }
          : undefined;
      };

    if (conservesWeight) await findings.run("weight", () => checkWeight(kind, first));
    const isReusable = await findings.run(
      "reuse",
      same(
        eventsOf(kind),
        "Piped the same events a second time.",
        "Create all state inside defer(), so that each subscription has its own.",
      ),
    );
    // An object graph cannot be split in two.
    if (isReusable && kind !== "heap-object") {
      const halves = concat(eventsOf(kind, PATHS.slice(0, 3)), eventsOf(kind, PATHS.slice(3)));
      await findings.run(
        "merge",
        same(
          halves,
          "Gave the same events as two imports.",
          "The ids of frames and stacks are local to one import. Keep results with perFrame() or perStack().",
        ),
      );
    }
    await findings.run(
      "names",
      survives(
        eventsOf(kind, PATHS, ODD_NAMES),
        "Renamed the functions and types to __proto__, constructor and the like.",
        "Key by a user's text in a Map, never in a plain object.",
      ),
    );
    await findings.run(
      "depth",
      survives(
        eventsOf(kind, DEEP_PATHS),
        `Piped a stack or a chain of objects ${DEEP} deep.`,
        "Walk with a loop, mapFrames() or rewriteStacks(), never by recursion.",
      ),
    );
  }
  await findings.run("empty", () => checkEmpty(operator));
  await findings.run("errors", () => checkErrors(operator));
  await findings.run("cancellation", () => checkCancellation(operator));
  findings.throwIfAny(SUBJECT);
}

/** Sound events, or what came instead. */
async function eventsFrom(
  operator: Operator,
  events: Observable<ProfileEvent>,
): Promise<ProfileEvent[] | string> {
  const result = await outputOf(operator, events);
  if ("fault" in result) return result.fault;
  if (!result.output.every((event) => Object(event) === event && "origin" in event))
    return "something that is no event";
  // An operator has no table to intern labels with, and need not.
  const asInterned = result.output.map((event) => ({
    ...event,
    labels: Object.freeze(Object.assign(Object.create(null) as Labels, event.labels)),
  }));
  return findFlaw({ events: asInterned, captures: [] })?.got ?? result.output;
}

function weightOf(event: ProfileEvent): number {
  return valueOf(event, event.origin.defaultMetric);
}

function weightsText(events: readonly ProfileEvent[]): string {
  const lines = events.map((event) => `${stackText(event.stack)} ${weightOf(event)}`);
  return lines.sort().join(", ") || "no events";
}

async function checkWeight(kind: EventKind, output: readonly ProfileEvent[]): Promise<Finding> {
  let before = 0;
  await eventsOf(kind).forEach((event) => (before += weightOf(event)));
  const after = output.reduce((sum, event) => sum + weightOf(event), 0);
  if (Math.abs(after - before) <= before * 1e-9) return undefined;
  return {
    did: `Added up the events of the kind "${kind}" before and after the operator.`,
    expected: `a total of ${before}`,
    got: `${after}`,
    fix: "Keep an event that has no frame left, on the empty stack. If the operator is meant to drop or scale events, leave conservesWeight out.",
  };
}

async function checkEmpty(operator: Operator): Promise<Finding> {
  const result = await outputOf(operator, EMPTY);
  if ("output" in result ? result.output.length === 0 : isRefusal(result.error)) return undefined;
  return {
    did: "Piped no events, as when a filter matches nothing.",
    expected: "no events, or a ProfpipeError that explains",
    got: "fault" in result ? result.fault : `${result.output.length} events`,
    fix: "Do not count on a first event.",
  };
}
