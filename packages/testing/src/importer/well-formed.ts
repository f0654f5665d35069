import {
  type Allocation,
  type Capture,
  type Heap,
  type HeapObject,
  type Origin,
  perPrefix,
  type ProfileEvent,
  type Sample,
  type StackNode,
} from "@profpipe/core";
import type { Outcome } from "./run.js";

export interface Flaw {
  readonly got: string;
  readonly fix: string;
}

const UNITS = new Map([
  ["time", "nanoseconds"],
  ["bytes", "bytes"],
  ["live_bytes", "bytes"],
]);
const OBJECT_METRICS = ["bytes", "count", "live_bytes", "live_count"];
const CONVERT = "Convert text with Number(), and call input.fail() if the result is not finite.";

/** The first thing in an outcome that reducers could not rely on. */
export function findFlaw({
  events,
  captures,
}: Pick<Outcome, "events" | "captures">): Flaw | undefined {
  for (const capture of captures) {
    const flaw = captureFlaw(capture);
    if (flaw) return flaw;
  }
  const framesFlaw = perPrefix<Flaw | null>(null, (flaw, node) => flaw ?? frameFlaw(node));
  for (const [index, event] of events.entries()) {
    const flaw =
      stackFlaw(event) ?? framesFlaw(event.stack) ?? labelsFlaw(event) ?? figuresFlaw(event);
    if (flaw) return { ...flaw, got: `event ${index + 1} has ${flaw.got}` };
  }
  return undefined;
}

function captureFlaw({ origin: { metrics, sampleRate = 1 }, counters }: Capture): Flaw | undefined {
  for (const [index, { name, unit }] of metrics.entries()) {
    if (!name || !unit || metrics.findIndex((other) => other.name === name) !== index) {
      const got = `the metrics ${JSON.stringify(metrics)}`;
      return { got, fix: "Give each metric a unit and a name of its own." };
    }
    const usual = UNITS.get(name) ?? unit;
    if (unit !== usual) {
      const fix = `Convert the values to ${usual}, so that they can be added to other captures.`;
      return { got: `the metric "${name}" in ${unit}`, fix };
    }
  }
  if (!(sampleRate >= 0 && sampleRate <= 1)) {
    return { got: `the sample rate ${sampleRate}`, fix: "State it as a fraction, up to 1." };
  }
  const bad = Object.entries(counters).find(([, value]) => !Number.isFinite(value));
  return bad && { got: `the counter "${bad[0]}" is ${show(bad[1])}`, fix: CONVERT };
}

function stackFlaw({ stack, origin }: ProfileEvent): Flaw | undefined {
  if (stack === null) return undefined;
  if ((stack as Partial<StackNode>).frame?.table === undefined) {
    const fix = "Make frames with out.frame(), and stacks with out.stack() or out.push().";
    return { got: "a stack that was not interned", fix };
  }
  if (origin.hasStacks) return undefined;
  return { got: "a stack, though hasStacks is false", fix: "Leave hasStacks out of out.begin()." };
}

function frameFlaw({ frame: { func, line, column } }: StackNode): Flaw | null {
  if (typeof func.name !== "string" || typeof func.file !== "string") {
    const got = `a function named ${show(func.name)} in the file ${show(func.file)}`;
    return { got, fix: 'Use strings, and "" for what the source does not give.' };
  }
  const bad = [func.line, func.column, line, column].filter((value) => !Number.isInteger(value));
  if (bad.length === 0) return null;
  const got = `the position ${show(bad[0])} in the function "${func.name}"`;
  return { got, fix: "Use whole numbers, and leave out a line or column that is unknown." };
}

function labelsFlaw({ labels }: ProfileEvent): Flaw | undefined {
  if (!Object.isFrozen(labels) || Object.getPrototypeOf(labels) !== null) {
    return { got: "labels that were not interned", fix: "Pass them through out.labels()." };
  }
  for (const name in labels) {
    const value = labels[name];
    if (typeof value === "string" || Number.isFinite(value)) continue;
    return { got: `the label ${name}=${show(value)}`, fix: "Use a string or a finite number." };
  }
  return undefined;
}

function figuresFlaw(event: ProfileEvent): Flaw | undefined {
  if (event.kind === "sample") return sampleFlaw(event);
  const flaw = objectsFlaw(event) ?? objectMetricsFlaw(event.origin);
  if (event.kind === "heap-object") return flaw ?? (event.index ? undefined : heapFlaw(event.heap));
  if (event.action === "free" && !event.origin.metrics.some(({ name }) => name === "live_bytes")) {
    const fix = "Declare metrics.liveBytes and metrics.liveCount, or frees count for nothing.";
    return { got: "a free, but no live_bytes metric", fix };
  }
  return flaw;
}

function sampleFlaw({ values, timestamp = 0, origin: { metrics } }: Sample): Flaw | undefined {
  if (values?.length !== metrics.length) {
    const got = `${values?.length ?? "no"} values for ${metrics.length} metrics`;
    return { got, fix: "Give one value for each metric of out.begin(), in that order." };
  }
  const bad = [...values, timestamp].filter((value) => !Number.isFinite(value));
  return bad.length === 0 ? undefined : { got: `the figure ${show(bad[0])}`, fix: CONVERT };
}

function objectsFlaw({ bytes, count }: Allocation | HeapObject): Flaw | undefined {
  if ([bytes, count].every((value) => Number.isFinite(value) && value >= 0)) return undefined;
  const fix = `${CONVERT} A free has positive figures and the action "free".`;
  return { got: `${show(bytes)} bytes in ${show(count)} objects`, fix };
}

function objectMetricsFlaw({ metrics }: Origin): Flaw | undefined {
  if (metrics.some(({ name }) => OBJECT_METRICS.includes(name))) return undefined;
  const fix = `Allocations and heap objects have ${OBJECT_METRICS.join(", ")}. For others, emit samples.`;
  return { got: `no value for the metric "${metrics[0].name}"`, fix };
}

function heapFlaw(heap: Heap): Flaw | undefined {
  const fix = "Give builder.edge() only indices that builder.object() returned.";
  try {
    const stray = heap.edges.targets.find((target) => target >= heap.count);
    return stray === undefined ? undefined : { got: `a heap with an edge to ${stray}`, fix };
  } catch (error) {
    return { got: `a heap whose edges throw ${String(error)}`, fix };
  }
}

function show(value: unknown): string {
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}
