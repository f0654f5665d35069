import {
  createStackTable,
  type Frame,
  framesOf,
  implyStacks,
  labelOf,
  PairIndex,
  type ProfileEvent,
  type Stack,
  type StackTable,
  withFields,
} from "@profpipe/core";
import { map, type MonoTypeOperatorFunction, pipe } from "rxjs";
import { type OperatorOptions, warnUnlessFound } from "./warn.js";

/**
 * Makes a label's value the outermost frame, which splits a tree or a flame graph by it:
 * `labelRoot("thread")` turns `main;run` into `worker;main;run`. Events without the label stay as
 * they are.
 */
export function labelRoot<E extends ProfileEvent>(
  label: string,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return labelFrame("label-root", label, options, (stack, frame) => {
    const frames = framesOf(stack);
    return frames[0] === frame ? stack : frame.table.stack([frame, ...frames]);
  });
}

/**
 * Makes a label's value the innermost frame: `labelLeaf("type")` turns `main;load` into
 * `main;load;Buffer`. Events without the label stay as they are.
 */
export function labelLeaf<E extends ProfileEvent>(
  label: string,
  options: OperatorOptions = {},
): MonoTypeOperatorFunction<E> {
  return labelFrame("label-leaf", label, options, (stack, frame) =>
    stack?.frame === frame ? stack : frame.table.push(stack, frame),
  );
}

/** Adds the frame, unless it is there already, as in the stack that a heap object implies. */
type Attach = (stack: Stack, frame: Frame) => Stack;

function labelFrame<E extends ProfileEvent>(
  name: string,
  label: string,
  options: OperatorOptions,
  attach: Attach,
): MonoTypeOperatorFunction<E> {
  const message = (): string => `${name} finds no event with the label "${label}".`;
  return warnUnlessFound(options, message, (found) => {
    const attached = perStackAndValue(attach);
    return pipe(
      implyStacks<E>(),
      map((event) => {
        const value = labelOf(event, label);
        if (value === undefined) return event;
        found();
        // A bare number would say nothing in a flame graph.
        const text = typeof value === "number" ? `${label} ${value}` : value;
        return withFields(event, attached(event.stack, text));
      }),
    );
  });
}

interface Memo {
  readonly frames: Map<string, Frame>;
  /** Numbers the (stack, frame) pairs, for `results`. */
  readonly pairs: PairIndex;
  readonly results: Stack[];
}

function perStackAndValue(attach: Attach): (stack: Stack, name: string) => Stack {
  const forEmptyStacks = createStackTable();
  const memos = new WeakMap<StackTable, Memo>();
  return (stack, name) => {
    const table = stack?.frame.table ?? forEmptyStacks;
    let memo = memos.get(table);
    if (!memo)
      memos.set(table, (memo = { frames: new Map(), pairs: new PairIndex(), results: [] }));
    let frame = memo.frames.get(name);
    if (!frame) memo.frames.set(name, (frame = table.frame({ func: { name } })));
    return (memo.results[memo.pairs.intern(stack?.id ?? -1, frame.id)] ??= attach(stack, frame));
  };
}
