// Makes one capture of what Valgrind wrote for each process.
import {
  collectStacks,
  createOutput,
  mapFrames,
  type ProfileEvent,
  read,
  type Stack,
  type Labels,
  type Warning,
  write,
} from "@profpipe/core";
import { cached, INFERRED_STACKS } from "@profpipe/core/internal";
import { pprof } from "@profpipe/exporter-pprof";
import { callgrind, type Part, type Place } from "@profpipe/importer-callgrind";
import { from } from "rxjs";
import { notRecorded } from "../adapter.js";
import { applySourceMaps } from "../node/apply-maps.js";
import type { Ending, Recording } from "../options.js";
import type { CountedProcess } from "./count-files.js";
import type { Counted } from "./counted.js";
import { environmentOf } from "./environment.js";
import { createFolder } from "./fold.js";
import { gapsIn } from "./gaps.js";
import { countedJulia } from "./julia.js";
import { countedNative } from "./native.js";
import { countedNode, withoutRestarters } from "./node.js";

const LIMITS =
  "Counts do not show waiting, parallelism or cache misses, so check elapsed time too.";
const BUILT_INS =
  "A function's count includes the interpreter and the built-ins that it calls (the label builtin). Its share of C code that others call too is an estimate.";

export async function writeCounts(
  found: readonly CountedProcess[],
  recording: Recording,
  { valgrind, ending, stop }: { valgrind: string; ending: Ending; stop: Warning | undefined },
): Promise<Warning[]> {
  const { scratch, target, showStrings } = recording;
  const events: ProfileEvent[] = [];
  const sink = { next: (event: ProfileEvent) => events.push(event) };
  const out = createOutput({ format: "record", source: "", sink, showStrings });
  const sums = new Map<Labels, Map<Stack, number>>();
  const processes: Counted[] = [];
  const warnings = stop ? [stop] : [];
  let isInferred = false;
  const headers = new Map<string, Pick<Part, "header">>();
  const programs = withoutRestarters(found, scratch);

  for (const { pid, files } of programs) {
    const counted =
      (await countedNode(scratch, pid)) ?? (await countedJulia(scratch, pid)) ?? countedNative();
    processes.push(counted);
    const fold = createFolder(counted, out);
    for (const { path } of files.filter(({ kind }) => kind !== "start")) {
      const importer = callgrind({
        describe(part) {
          headers.set(path, { header: part.header });
          const { phase, ...known } = counted.describe(part);
          return { labels: { phase }, ...(phase === "work" ? known : { places: [sumOf(part)] }) };
        },
      });
      const reading = read(path, importer, { partial: true, showStrings });
      await reading.forEach((sample) => {
        const { stack, labels } = fold(sample);
        const weights = cached(sums, labels, () => new Map<Stack, number>());
        weights.set(stack, (weights.get(stack) ?? 0) + sample.values[0]);
      });
      isInferred ||= reading.captures.some(({ counters }) => counters[INFERRED_STACKS]);
      if (reading.captures.some(({ partial }) => partial))
        warnings.push(notRecorded(`the counts of process ${pid} are cut short.`));
    }
  }
  warnings.push(...gapsIn(programs, headers));
  if (sums.size === 0) return warnings;

  const groups = [...sums].map(([labels, weights]) => ({
    labels,
    stacks: [...weights.keys()],
    weights: [...weights.values()],
  }));
  const scripts = new Map(processes.flatMap((each) => [...(each.scripts ?? [])]));
  if (recording.sourceMaps !== false && processes.some((each) => each.scripts))
    warnings.push(...(await applySourceMaps(groups, scripts, recording)).warnings);

  const hasBuiltIns = groups.some(({ labels }) => labels.builtin);
  const commands = new Set([...headers.values()].map(({ header }) => header.get("cmd") ?? ""));
  const capture = out.begin({
    metrics: [{ name: "instructions", unit: "count" }],
    environment: await environmentOf(processes, commands, valgrind, ending),
    notes: [
      ...new Set([
        LIMITS,
        ...(hasBuiltIns ? [BUILT_INS] : []),
        ...processes.flatMap((each) => each.notes?.() ?? []),
      ]),
    ],
  });
  if (isInferred) capture.counter(INFERRED_STACKS, 1);
  for (const { code, message, incomplete } of warnings) out.warn(code, message, { incomplete });
  for (const { labels, stacks, weights } of groups)
    stacks.forEach((stack, i) => capture.sample({ stack, labels, values: [weights[i]] }));
  // Only source maps needed the columns.
  const byLine = mapFrames<ProfileEvent>((frame) =>
    frame.table.frame({ ...frame, column: 0, address: undefined }),
  );
  await write(from(events).pipe(byLine, collectStacks({ from: out })), pprof(), target);
  return warnings;
}

/** Start-up and compilation become one row, so inferring their stacks would only take time. */
function sumOf({ totals }: Part): Place {
  const routine = { object: "", file: "", name: "all" };
  return {
    routine,
    file: "",
    line: 0,
    address: 0,
    callee: undefined,
    calls: 0,
    values: [...totals],
  };
}
