import {
  type Capture,
  type HeapObject,
  type Origin,
  perFrame,
  perPrefix,
  type ProfileEvent,
  type Stack,
} from "@profpipe/core";
import { stackText } from "../weights.js";
import { describeOutcome, type Outcome } from "./run.js";
import { findFlaw } from "./well-formed.js";

/** Says how an outcome differs from the expected one, or gives `undefined` if it does not. */
export type Compare = (outcome: Outcome) => string | undefined;

export function compareWith(expected: Outcome): Compare {
  const stackNumber = numberStacks();
  const keyOf = (event: ProfileEvent): string => `${stackNumber(event.stack)} ${fieldsOf(event)}`;
  const keys = expected.events.map(keyOf);
  const captures = describeCaptures(expected.captures);

  return (outcome) => {
    const { ended, events } = outcome;
    if (ended !== "complete") return describeOutcome(outcome);
    const flaw = findFlaw(outcome);
    if (flaw) return flaw.got;
    const at = events.findIndex((event, i) => i < keys.length && keyOf(event) !== keys[i]);
    if (at >= 0) return `event ${at + 1} ${contrast(events[at], expected.events[at])}`;
    if (events.length !== keys.length) return `${events.length} events instead of ${keys.length}`;
    const found = describeCaptures(outcome.captures);
    return found === captures ? undefined : `the captures ${found} instead of ${captures}`;
  };
}

/** Gives equal stacks of different imports one number. */
function numberStacks(): (stack: Stack) => number {
  const numbers = new Map<string, number>();
  const numberOf = (key: string): number =>
    numbers.get(key) ?? numbers.set(key, numbers.size).size - 1;
  const frameNumber = perFrame((frame) => numberOf(JSON.stringify({ ...frame, id: undefined })));
  return perPrefix(-1, (parent, { frame }) => numberOf(`${parent} ${frameNumber(frame)}`));
}

/** Shows the part in which two events differ. */
function contrast(got: ProfileEvent, wanted: ProfileEvent): string {
  const stackOf = ({ stack }: ProfileEvent): string => `on ${JSON.stringify(stackText(stack))}`;
  const describe = [stackOf, fieldsOf].find((each) => each(got) !== each(wanted));
  if (!describe) return "with another file, line or flag in a frame";
  const clip = (text: string): string =>
    text.length > 300 ? `${text.slice(0, 150)}…${text.slice(-150)}` : text;
  return `${clip(describe(got))} instead of ${clip(describe(wanted))}`;
}

function fieldsOf(event: ProfileEvent): string {
  const blank = { kind: undefined, origin: undefined, stack: undefined, heap: undefined };
  const graph = event.kind === "heap-object" ? graphAround(event) : undefined;
  return JSON.stringify({ ...event, ...blank, section: sectionOf(event.origin), ...graph });
}

function graphAround({ heap, index }: HeapObject): object {
  const { edges } = heap;
  const held: string[] = [];
  for (let edge = edges.first[index]; edge < edges.first[index + 1]; edge++) {
    const arrow = edges.isWeak(edge) ? "~" : ">";
    held.push(`${edges.kind(edge)}:${edges.name(edge)}${arrow}${edges.targets[edge]}`);
  }
  const roots = index === 0 ? heap.roots : undefined;
  return { id: heap.id(index), name: heap.name(index), text: heap.text(index), held, roots };
}

/** The input's name is left out: a gzipped copy has another. */
function sectionOf({ name, source }: Origin): string | undefined {
  return name === source ? undefined : name;
}

function describeCaptures(captures: readonly Capture[]): string {
  return JSON.stringify(
    captures.map(({ origin, counters }) => ({
      ...origin,
      source: undefined,
      name: sectionOf(origin),
      counters,
    })),
  );
}
