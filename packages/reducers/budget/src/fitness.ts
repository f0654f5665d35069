// The reasons why a run cannot be judged. Each would otherwise be within any budget.
import {
  type Capture,
  capturesOf,
  type Metric,
  ProfpipeError,
  type Sections,
  type Stacks,
} from "@profpipe/core";
import { hasWholeCount } from "@profpipe/core/internal";

/** Refuses input that was not read whole, or that is empty though the program may have done anything. */
export function checkCaptures({ origins, sections, captures = [] }: Sections<Stacks>): void {
  const accounts = sections.flatMap((section) => section.accounts ?? []);
  const counted = accounts.filter(({ isCounted }) => isCounted).map(({ source }) => source);
  // The caller may have named fewer captures than the events came from, or none.
  for (const group of [captures, capturesOf(origins)]) {
    const filled = group.filter(({ events }) => events > 0).map(({ origin }) => origin.source);
    const known = new Set([...counted, ...filled]);
    for (const capture of group) {
      const { source, conclusive, sampleRate = 1 } = capture.origin;
      checkWhole(capture);
      const isZero = conclusive && sampleRate >= 1;
      if (!known.has(source) && !isZero) throw empty("the capture is empty", source);
    }
  }
}

function checkWhole({ origin: { source }, partial, warnings }: Capture): void {
  if (partial) {
    throw new ProfpipeError("truncated", "the capture is cut short, so it cannot be judged", {
      source,
    });
  }
  const gap = warnings.find(({ incomplete }) => incomplete);
  if (!gap) return;
  const reason = "some of the capture may be missing, so it cannot be judged";
  throw new ProfpipeError("malformed", `${reason}: ${gap.message}`, { source });
}

export function checkedMetric({ sections, origins, captures }: Sections<Stacks>): Metric {
  const source = (origins.at(0) ?? captures?.at(0)?.origin)?.source;
  const filled = sections.filter(({ entries }) => entries.length > 0);
  if (filled.length === 0)
    throw empty(captures ? "the filters leave no event" : "there is no event", source);

  const [metric, ...others] = filled.map((stacks) => stacks.metrics[columnOf(stacks)]);
  const other = others.find(({ name, unit }) => name !== metric.name || unit !== metric.unit);
  if (other) {
    const reason = `some sections measure ${metric.name} and others ${other.name}`;
    throw new ProfpipeError("incompatible", reason, { source, hint: "Check them one at a time." });
  }
  // Nothing left alive is a result. Nothing at all in another metric means that it was not recorded.
  const isRecorded = (stacks: Stacks): boolean =>
    metric.name.startsWith("live_")
      ? stacks.entries.some(({ values }) => values.some(Boolean))
      : hasWeight(stacks);
  if (filled.some(isRecorded) || hasWholeCount(sections)) return metric;
  throw empty(`no event has any ${metric.name}`, source, filled[0].notes?.join(" "));
}

/** Under a mistyped key all events make one row, in which a gain hides any loss. */
export function checkLabels(
  { sections, origins }: Sections<Stacks>,
  keys: readonly string[],
): void {
  const isUsed = (key: string): boolean =>
    sections.some(({ entries }) => entries.some(({ labels }) => labels[key] !== undefined));
  const unused = keys.find((key) => !isUsed(key));
  if (unused === undefined) return;
  throw new ProfpipeError("usage", `no event has the label "${unused}" to make rows by`, {
    source: origins[0].source,
    hint: "Choose function, line, frame, file or one of the capture's labels.",
  });
}

export function hasWeight(stacks: Stacks): boolean {
  const column = columnOf(stacks);
  return stacks.entries.some(({ values }) => values[column] !== 0);
}

export function columnOf({ metrics, metric }: Stacks): number {
  return metrics.findIndex(({ name }) => name === metric);
}

function empty(reason: string, source: string | undefined, hint?: string): ProfpipeError {
  return new ProfpipeError("usage", `${reason}, so there is nothing to judge`, { source, hint });
}
