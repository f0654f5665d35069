import {
  formatValue,
  type Importer,
  type Labels,
  metrics,
  type Output,
  type Sample,
} from "@profpipe/core";
import { startsWith } from "../binary.js";
import { WHERE_CLASS_IS } from "../class.js";
import { CUT_STACKS } from "../frames.js";
import { Recording, type Thread } from "./records.js";
import { weigh } from "./weights.js";
import { runtime } from "../runtime.js";

const LOSES_LEAF =
  "On Linux and macOS, HashLink loses the running function: its time is on the line that calls it.";
/** HashLink drops the outermost frames beyond this many. */
const DEEPEST = 2048;

/**
 * Reads the `hlprofile.dump` of `hl --profile`. Samples are weighted by their timestamps, and have
 * the labels `thread`, `state` (`running` or `gc`) and, on a thread that marks its frames,
 * `game_frame`. From a named event to the thread's next event, `mark` is that name.
 */
export function hashlinkCpu(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "hashlink-cpu",
    runtime: { ...runtime, losesLeaf: LOSES_LEAF },
    description: "HashLink CPU profile (hlprofile.dump)",
    howToCapture: [
      "Run: profpipe record -- hl game.hl",
      "Or: hl --profile 1000 game.hl, which writes hlprofile.dump when the program exits.",
      'For game frames, call Profpipe.endFrame() after each and Profpipe.mark("name") before each part.',
      WHERE_CLASS_IS,
    ].join("\n"),
    whyEmpty:
      "The profiler probably was paused or never started. Run: profpipe record -- hl game.hl",
    // The version's top byte is zero, which tells it from text that begins with the same letters.
    detect: (head) => startsWith(head, "PROF") && (head.bytes.at(7) ?? 0) === 0,
    async read(input, out) {
      const recording = new Recording(input, out);
      await recording.read().catch((error: unknown) => out.recover(error));
      emit(recording, out);
    },
  };
}

function emit(recording: Recording, out: Output): void {
  const { samplesPerSecond, threads } = recording;
  const period = samplesPerSecond > 0 ? Math.round(1e9 / samplesPerSecond) : undefined;
  const capture = out.begin({
    metrics: [metrics.time, metrics.samples],
    ordered: true,
    period: period === undefined ? undefined : { value: period, unit: "nanoseconds" },
    breakdowns: [
      ...(threads.size > 1 ? ["thread"] : []),
      ...(recording.markNames.length > 1 ? ["mark"] : []),
    ],
  });
  const gameFrames = [...threads.values()].reduce((most, t) => Math.max(most, t.gameFrames), 0);
  const { timestamps, weights, paused, hidden, waited, mixed } = weigh(recording, period);
  const end = timestamps.reduce((latest, time) => Math.max(latest, time), -Infinity);
  const elapsed = end + (period ?? 0) - waited;
  capture.totals({ frames: gameFrames, elapsed });
  capture.counter("marks", recording.marks);

  const time = (nanoseconds: number): string => formatValue(nanoseconds, "nanoseconds");
  if (paused > 0) {
    const reason = "in which profiling seems to have been paused";
    out.warn("paused", `left out ${time(paused)} without samples, ${reason}`);
  }
  if (hidden > 0.1) {
    const message = "the sampler came late so often that work is missing before the pauses";
    out.warn("starved", `${message}. Record with a core to spare.`, { incomplete: true });
  }
  if (waited > elapsed / 20) {
    const reason = "in which marks waited for the sampler, which needs a core of its own";
    out.warn("waited", `left out ${time(waited)}, ${reason}`);
  }
  if (mixed > 0) {
    const advice = "Record with today's Profpipe.hx to leave that out.";
    out.warn("waited", `up to ${time(mixed)} is of marks that waited for the sampler. ${advice}`);
  }
  const labelsOf = createLabeller(recording, out);
  recording.stacks.forEach((stack, i) => {
    if (Number.isNaN(weights[i])) return;
    capture.sample({
      stack,
      labels: labelsOf(i),
      values: [weights[i], 1],
      timestamp: timestamps[i],
    });
  });
}

/** Gives a sample's labels. They change far less often than samples come. */
function createLabeller(recording: Recording, out: Output): (sample: number) => Labels {
  const names = threadNames([...recording.threads.values()]);
  const latest = new Map<number, Labels>();
  return (sample) => {
    const id = recording.threadIds.data[sample];
    const state = recording.collecting.data[sample] ? "gc" : "running";
    const marksFrames = recording.threads.get(id)?.gameFrames !== 0;
    const frame = marksFrames ? recording.gameFrames.data[sample] + 1 : undefined;
    const mark = recording.markNames[recording.markIds.data[sample]];
    const unplaced = recording.stacks[sample]?.depth === DEEPEST ? CUT_STACKS : undefined;
    let labels = latest.get(id);
    if (
      labels?.state !== state ||
      labels.game_frame !== frame ||
      labels.mark !== mark ||
      labels.unplaced !== unplaced
    ) {
      labels = out.labels({
        thread: names.get(id) ?? id,
        state,
        game_frame: frame,
        mark,
        unplaced,
      });
      latest.set(id, labels);
    }
    return labels;
  };
}

/** The workers of a pool often share one name, and must stay apart. */
function threadNames(threads: readonly Thread[]): Map<number, string> {
  const uses = new Map<string | undefined, number>();
  for (const { name } of threads) uses.set(name, (uses.get(name) ?? 0) + 1);
  const names = new Map<number, string>();
  for (const { id, name } of threads) {
    if (name !== undefined) names.set(id, uses.get(name) === 1 ? name : `${name} (${id})`);
  }
  return names;
}
