// From a pack back to events, so that the same queries run on it as on a file.
import { type Func, metrics, type Output, type Runtime, valueOf } from "@profpipe/core";
import { stacksFrom } from "@profpipe/core/internal";
import type { Columns, Pack } from "../../pack/format.js";

/** It rides with the events of a diff, and is not offered. */
export const VARIANCE = "(variance)";

export function replay(pack: Pack, columns: Columns, part: number, out: Output): void {
  const { texts } = pack;
  const libraries = new Set<Func>();
  const frames = columns.frames.map(([name, file, path, line, column, executing, isLibrary]) => {
    const func = { name: texts[name], file: texts[file], line, column };
    const frame = out.frame({ func, line: executing, displayPath: texts[path] });
    if (isLibrary) libraries.add(frame.func);
    return frame;
  });
  const stacks = stacksFrom({ ...columns, frames }, out);
  const labels = pack.labels.map((each) => out.labels(each));

  const { samples } = columns;
  const { values, variances } = columns.parts[part];
  const runtime: Runtime = {
    isLibrary: (_, { func }) => libraries.has(func),
    // The sides of a diff are lined up already.
    stableName: (name) => name,
    knowsLine: pack.guessesLines ? () => false : undefined,
    varianceIn: (metric) =>
      variances && metric === pack.metric ? (event) => valueOf(event, VARIANCE) : undefined,
  };
  const capture = out.begin({
    ...pack.marks,
    metrics: variances ? [...pack.metrics, { ...metrics.count, name: VARIANCE }] : pack.metrics,
    defaultMetric: pack.metric,
    ordered: samples !== undefined,
    conclusive: true,
    runtime,
  });
  const figures = variances ? [...values, variances] : values;
  let time = 0;
  for (let i = 0; i < values[0].length; i++) {
    const entry = samples ? samples.entries[i] : i;
    const own = figures.map((column) => column[i]);
    if (!samples && own.every((value) => value === 0)) continue;
    capture.sample({
      stack: stacks[columns.nodes[entry]],
      labels: labels[columns.labels[entry]],
      values: own,
      timestamp: samples && (time += samples.timeSteps[i]),
    });
  }
}
