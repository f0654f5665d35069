import { checkMemory, formatValue, type Heap, type Spell } from "@profpipe/core";
import { asOption } from "@profpipe/core/internal";
import { shorten } from "./paths/step.js";

/** What a row says of the object that it stands for. */
export interface ObjectFacts {
  /** As the source spells it. */
  readonly id: string;
  /** The object's own name, such as a closure's; or else its class. */
  readonly name: string;
  /** The start of a string's contents. Only with `showStrings`. */
  readonly text?: string;
}

export function nameOf(heap: Heap, object: number): string {
  // Each row asks once, so this guards the memory of a long table.
  checkMemory();
  return heap.name(object) ?? heap.shapes[heap.shapeOf[object]].class;
}

/** The only way from a string's contents into a report. */
export function textOf(heap: Heap, object: number, showStrings: boolean): string | undefined {
  const text = showStrings ? heap.text(object) : undefined;
  return text === undefined ? text : shorten(text);
}

export function factsOf(heap: Heap, object: number, showStrings: boolean = false): ObjectFacts {
  const facts = { id: heap.id(object), name: nameOf(heap, object) };
  const text = textOf(heap, object, showStrings);
  return text === undefined ? facts : { ...facts, text };
}

/** The note for a report that leaves out the runtime's machinery. */
export function notListed(bytes: number, spell: Spell = asOption, more: "" | " more" = ""): string {
  const size = formatValue(bytes, "bytes");
  return `Not listed: ${size}${more} of the runtime's own, such as compiled code (${spell("internal")}).`;
}

/** `150 × Visitor`. */
export function several(count: number, name: string): string {
  return `${formatValue(count, "count")} × ${name}`;
}
