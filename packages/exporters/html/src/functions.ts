import { type CallTree, formatLocation, formatName, printable } from "@profpipe/core";
import type { FunctionText } from "./data.js";

/** Far more than a tooltip can show. */
const MAX_TEXT = 2000;

/** JSON that is safe inside a `<script>` element, where only `<` can change how it is parsed. */
export function scriptJson(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

/** The functions that the page names, each stored once. A function is a row of the tree. */
export class FunctionList {
  readonly texts: FunctionText[] = [];
  readonly #tree: CallTree;
  readonly #ids: Int32Array;
  readonly #encoder = new TextEncoder();

  constructor(tree: CallTree) {
    this.#tree = tree;
    this.#ids = new Int32Array(tree.rowCount).fill(-1);
  }

  /** Makes sure that the page has the function, and returns the bytes that this added. */
  include(func: number): number {
    if (this.#ids[func] >= 0) return 0;
    const place = this.#tree.placeOfRow(func);
    const text: FunctionText = [
      clip(formatName(place)),
      clip(formatLocation(place)),
      clip(place.file ?? ""),
    ];
    this.#ids[func] = this.texts.push(text) - 1;
    return this.#encoder.encode(scriptJson(text)).length + 1;
  }

  /** The index in `texts` of a function that was included. */
  idOf(func: number): number {
    return this.#ids[func];
  }
}

function clip(text: string): string {
  return printable(text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text);
}
