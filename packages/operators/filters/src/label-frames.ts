import {
  Column,
  createStackTable,
  type Frame,
  implyStacks,
  labelOf,
  PairIndex,
  prefixesOf,
  type ProfileEvent,
  type Stack,
  type StackTable,
  withFields,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";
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
  return labelFrame("label-root", label, options, () => {
    // The result for each (prefix, label) pair, so that stacks share the work for what they share.
    const known = new PairIndex();
    const results = new Column(Int32Array);
    return (stack, root) => {
      const prefixes = prefixesOf(root.table);
      const pending: number[] = [];
      let id = prefixes.idOf(stack);
      for (; id !== EMPTY_STACK && known.find(id, root.id) < 0; id = prefixes.parentOf(id))
        pending.push(id);
      let result =
        id === EMPTY_STACK ? prefixes.push(id, root) : results.data[known.find(id, root.id)];
      for (const each of pending.reverse()) {
        const frame = prefixes.frameOf(each);
        if (frame !== root || prefixes.parentOf(each) !== EMPTY_STACK)
          result = prefixes.push(result, frame);
        known.intern(each, root.id);
        results.push(result);
      }
      return prefixes.stackOf(result);
    };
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
  return labelFrame(
    "label-leaf",
    label,
    options,
    () => (stack, leaf) => (stack?.frame === leaf ? stack : leaf.table.push(stack, leaf)),
  );
}

/** Adds the frame, unless it is there already, as in the stack that a heap object implies. */
type Attach = (stack: Stack, frame: Frame) => Stack;

/** @param start - Called once for each stack table. */
function labelFrame<E extends ProfileEvent>(
  name: string,
  label: string,
  options: OperatorOptions,
  start: () => Attach,
): MonoTypeOperatorFunction<E> {
  const message = (): string => `${name} finds no event with the label "${label}".`;
  return warnUnlessFound(options, message, (found) => {
    const forEmptyStacks = createStackTable();
    const tables = new WeakMap<
      StackTable,
      { attach: Attach; frames: Map<string | number, Frame> }
    >();

    function withLabelFrame(event: E): E {
      const value = labelOf(event, label);
      if (value === undefined) return event;
      const table = event.stack?.frame.table ?? forEmptyStacks;
      let state = tables.get(table);
      if (!state) tables.set(table, (state = { attach: start(), frames: new Map() }));
      let frame = state.frames.get(value);
      if (!frame) {
        found();
        // A bare number would say nothing in a flame graph.
        const text = typeof value === "number" ? `${label} ${value}` : value;
        state.frames.set(value, (frame = table.frame({ func: { name: text } })));
      }
      return withFields(event, state.attach(event.stack, frame));
    }
    return pipe(implyStacks<E>(), map(withLabelFrame));
  });
}
