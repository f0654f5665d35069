import type { InputSource } from "../io/source.js";

/** What a report and its operators need of a source that has many captures, such as a store. */
export interface SourceNeeds {
  /** The labels that they look at. A plugin that lists none, not even `[]`, may look at any. */
  readonly labels?: readonly string[] | undefined;
  /** True when they look at no others. Captures that agree in these may be summed, which is far quicker. */
  readonly onlyLabels?: boolean;
  /** True when each capture must have an origin of its own, as a run or a point in time. */
  readonly apart?: boolean | undefined;
  /** True when their sum is taken for one run, which is worth a warning if there are several. */
  readonly oneRun?: boolean | undefined;
  /** True when samples that differ only in their time may come as one. Every plugin has to say so. */
  readonly sums?: boolean | undefined;
  /** True when a heap's objects of one shape may come as one event. Every plugin has to say so. */
  readonly shapes?: boolean | undefined;
  /** False when they look at the contents of no string in a heap. */
  readonly strings?: boolean;
  /** All inputs of the query in their order, for what reads ahead. */
  readonly inputs?: readonly InputSource[] | undefined;
  /** For each label that events are picked by, the test of its value. */
  readonly picks?: ReadonlyMap<string, (value: string) => boolean>;
}
