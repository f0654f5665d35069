import type { ProfileEvent, Reducer, Report } from "@profpipe/core";
import { concat, EMPTY, type Observable } from "rxjs";
import {
  ConformanceError,
  type ConformanceFailure,
  type Finding,
  Findings,
  isRefusal,
} from "./failures.js";
import { DEEP, DEEP_PATHS, type EventKind, eventsOf, ODD_NAMES, PATHS } from "./pipeline/inputs.js";
import { figuresOf, findReportFlaw } from "./pipeline/reports.js";
import { checkCancellation, checkErrors, outputOf } from "./pipeline/streams.js";

/** The options of {@link checkReducer}. */
export interface ReducerCheckOptions<E extends ProfileEvent = ProfileEvent> {
  /** The kinds of event that the reducer takes. By default, all three. */
  readonly kinds?: readonly E["kind"][];
}

const SUBJECT = "The reducer";

/** A sound report, or what came instead. */
type Result = { report: Report } | { fault: string; error?: unknown };
type Reduce = (events: Observable<ProfileEvent>) => Promise<Result>;

/**
 * Checks a reducer on made-up events: one well-formed report, reuse, odd names, deep stacks, two
 * imports, no events, errors and cancellation. It rejects with a {@link ConformanceError}.
 *
 * @example
 * ```ts
 * test("conforms", () => checkReducer(flat({ by: "line" })));
 * ```
 */
export async function checkReducer<E extends ProfileEvent>(
  reducer: Reducer<Report, E>,
  { kinds = ["sample", "allocation", "heap-object"] }: ReducerCheckOptions<E> = {},
): Promise<void> {
  const operator = reducer as Reducer<Report>;
  const reduce: Reduce = (events) => resultOf(operator, events);
  const findings = new Findings();
  for (const kind of kinds) {
    const first = await reduce(eventsOf(kind));
    // The other checks compare with this report.
    if ("fault" in first) throw new ConformanceError(SUBJECT, [noReport(kind, first.fault)]);
    const figures = figuresOf(first.report).join(" ");
    for (const { check, events, did, fix } of variantsOf(kind)) {
      const passed = await findings.run(check, async () => {
        const result = await reduce(events);
        const got = "fault" in result ? result.fault : figuresOf(result.report).join(" ");
        return got === figures ? undefined : { did, expected: `the figures ${figures}`, got, fix };
      });
      if (!passed && check === "reuse") break;
    }
    await findings.run("depth", () => checkDepth(reduce, kind));
  }
  await findings.run("empty", () => checkEmpty(reduce));
  await findings.run("errors", () => checkErrors(operator));
  await findings.run("cancellation", () => checkCancellation(operator));
  findings.throwIfAny(SUBJECT);
}

async function resultOf(
  reducer: Reducer<Report>,
  events: Observable<ProfileEvent>,
): Promise<Result> {
  const result = await outputOf(reducer, events);
  if ("fault" in result) return result;
  const { output: reports } = result;
  if (reports.length !== 1) return { fault: `${reports.length} reports` };
  const fault = findReportFlaw(reports[0]);
  return fault === undefined ? { report: reports[0] } : { fault };
}

function noReport(kind: EventKind, got: string): ConformanceFailure {
  return {
    check: "report",
    did: `Reduced a few frozen events of the kind "${kind}", one of them without a stack.`,
    expected: "one well-formed report",
    got,
    fix: "Build the reducer with createReducer(), get figures with valueOf(), and never write to an event. If it takes only some kinds of event, pass { kinds } to the kit.",
  };
}

/** Other ways to give the same weights, which must give the same figures. */
function variantsOf(
  kind: EventKind,
): { check: string; events: Observable<ProfileEvent>; did: string; fix: string }[] {
  const reuse = {
    check: "reuse",
    events: eventsOf(kind),
    did: "Reduced the same events a second time.",
    fix: "Create all state inside the function that you give to createReducer().",
  };
  const names = {
    check: "names",
    events: eventsOf(kind, PATHS, ODD_NAMES),
    did: "Renamed the functions and types to __proto__, constructor and the like.",
    fix: "Key by a user's text in a Map, never in a plain object.",
  };
  const merge = {
    check: "merge",
    events: concat(eventsOf(kind, PATHS.slice(0, 3)), eventsOf(kind, PATHS.slice(3))),
    did: "Gave the same events as two imports.",
    fix: "Frames, stacks and their ids are local to one import. Start from collectStacks(), or match frames with createRowIndex().",
  };
  // An object graph cannot be split in two.
  return kind === "heap-object" ? [reuse, names] : [reuse, names, merge];
}

async function checkDepth(reduce: Reduce, kind: EventKind): Promise<Finding> {
  const result = await reduce(eventsOf(kind, DEEP_PATHS));
  if ("report" in result) return undefined;
  return {
    did: `Reduced a ${kind === "heap-object" ? "chain of objects" : "stack"} ${DEEP} deep.`,
    expected: "a report",
    got: result.fault,
    fix: "Walk with a loop, framesOf() or perPrefix(), never by recursion.",
  };
}

async function checkEmpty(reduce: Reduce): Promise<Finding> {
  const result = await reduce(EMPTY);
  if ("report" in result || isRefusal(result.error)) return undefined;
  return {
    did: "Reduced no events, as when a filter matches nothing.",
    expected: "an empty report, or a ProfpipeError that explains",
    got: result.fault,
    fix: "Do not count on a first event, and guard divisions by a total of 0.",
  };
}
