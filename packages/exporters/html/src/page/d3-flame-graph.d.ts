// The library ships no types. This is the part that we use.
declare module "d3-flame-graph" {
  import type { Selection } from "d3-selection";

  export interface Datum {
    readonly name: string;
    /** Includes the children's. */
    readonly value: number;
    readonly children: readonly Datum[];
  }

  export interface Tooltip<D> {
    (): void;
    show(event: MouseEvent, node: { data: D }): void;
    hide(): void;
  }

  export interface Chart<D extends Datum> {
    (selection: Selection<HTMLElement, D, null, undefined>): void;
    width(pixels: number): this;
    height(pixels: number): this;
    cellHeight(pixels: number): this;
    inverted(rootOnTop: boolean): this;
    transitionDuration(milliseconds: number): this;
    tooltip(tooltip: Tooltip<D>): this;
    update(): this;
  }

  export default function flamegraph<D extends Datum>(): Chart<D>;
}
