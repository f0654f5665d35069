import { mkdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { ProfpipeError, type Warning } from "@profpipe/core";
import { checkSupport } from "./adapter.js";
import { namesIn, prepareFolder } from "./folder.js";
import { KeptFiles } from "./kept-files.js";
import { checkRanges, type Ending } from "./options.js";
import { adapterFor, recordOnce, type RecordOptions } from "./record.js";
import { SIGNALS } from "./signals.js";

export interface RunsOptions extends Omit<RecordOptions, "everyMs" | "onStart" | "onPeriod"> {
  /** How many captures to make of each command. */
  readonly runs: number;
  /** How many runs of each command to make first and throw away; 1 unless given. */
  readonly warmup?: number;
  /** A second command. The two take turns, and their captures go to `before` and `after` in `output`. */
  readonly versus?: readonly string[];
  /** Called before each run. */
  readonly onRun?: (progress: RunProgress) => void;
}

/** The counts are over both commands, and include the warm-up. */
export interface RunProgress {
  readonly done: number;
  readonly total: number;
  readonly isWarmup: boolean;
}

export interface RecordedRuns {
  /** For each command, its folder and the captures in it, oldest first. */
  readonly series: readonly { readonly folder: string; readonly captures: readonly string[] }[];
  /** The run that ended the series early, because it failed, was interrupted or gave no capture. */
  readonly stoppedBy?: {
    readonly command: readonly string[];
    readonly ending: Ending;
    /** Its capture, which is marked incomplete, is then left in the folder, but is not in `series`. */
    readonly timedOut?: boolean;
  };
  readonly warnings: readonly Warning[];
}

/**
 * Records a command several times, into a folder with a capture for each run. Every run gets an
 * empty standard input. One that does not end well is no repeat, so it is not kept and is the last.
 *
 * @example
 * ```ts
 * const { series } = await recordRuns(["node", "old.js"], { runs: 10, versus: ["node", "new.js"] });
 * ```
 */
export async function recordRuns(
  command: readonly string[],
  options: RunsOptions,
): Promise<RecordedRuns> {
  const { runs, warmup = 1, versus, signal } = options;
  checkOptions(options);
  const commands = versus ? [command, versus] : [command];
  const endings = commands.map((each) =>
    checkSupport(adapterFor(each, options), options).replace(/^profpipe/, ""),
  );
  const hasFiles = async (path: string): Promise<boolean> =>
    (await namesIn(path)).some((name) => !name.startsWith("."));
  const top = await prepareFolder(options.output, "profpipe-runs", "files", hasFiles);
  const folders = versus ? ["before", "after"].map((name) => join(top.path, name)) : [top.path];
  const series = folders.map((folder) => ({ folder, captures: [] as string[] }));
  const warnings: Warning[] = [];
  const kept = new KeptFiles();

  // A program may take Ctrl-C as a request to finish early, and end with 0.
  let interruption: Ending | undefined;
  const onSignal = (name: Ending): void => void (interruption = name);
  if (options.forwardSignals) for (const name of SIGNALS) process.on(name, onSignal);
  try {
    const turns = turnsOf(commands.length, warmup, runs);
    for (const [done, { side, number }] of turns.entries()) {
      const { folder, captures } = series[side];
      const name = `run-${String(Math.max(number, 0)).padStart(String(runs).length, "0")}`;
      const output = join(folder, name + endings[side]);
      await mkdir(folder, { recursive: true });
      const isWarmup = number < 1;
      options.onRun?.({ done, total: turns.length, isWarmup });
      const run = interruption
        ? undefined
        : await recordOnce(commands[side], { ...options, output, isWarmup }, "ignore");
      const ending = interruption ?? (signal?.aborted ? "SIGTERM" : (run?.ending ?? 0));
      const needsNone = isWarmup && options.mode === "instructions";
      const isWhole = ending === 0 && (needsNone || run?.output !== undefined) && !run?.timedOut;
      if (isWhole && !isWarmup && run?.output !== undefined) {
        captures.push(run.output);
        await kept.hold(run.output);
      } else if (run?.output !== undefined && !run.timedOut) await rm(run.output, { force: true });
      if (!isWhole || number > 0)
        warnings.push(
          ...(run?.warnings ?? []).map((each) => ({
            ...each,
            source: isWhole ? run?.output : undefined,
          })),
        );
      if (isWhole) continue;
      const stoppedBy = { command: commands[side], ending, timedOut: run?.timedOut };
      return { series, stoppedBy, warnings };
    }
    return { series, warnings };
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
    warnings.push(...(await kept.restore()));
    if (versus) for (const folder of folders) await rmdir(folder).catch(() => {});
    await top.removeIfUnused();
  }
}

function checkOptions(options: RunsOptions): void {
  checkRanges(options);
  if (![options.runs, options.warmup ?? 0].every(Number.isInteger)) {
    throw new ProfpipeError(
      "usage",
      (spell) => `${spell("runs")} and ${spell("warmup")} must be whole numbers`,
    );
  }
  if (options.mode === "heap") {
    throw new ProfpipeError("usage", (spell) => `${spell("runs")} cannot repeat heap dumps`);
  }
}

/**
 * Whose turn it is, and the number of its run, which is below 1 in the warm-up. Two commands go
 * A B B A, so that neither always comes first, and a steady drift adds as much to both.
 */
function turnsOf(sides: number, warmup: number, runs: number): { side: number; number: number }[] {
  return Array.from({ length: (warmup + runs) * sides }, (_, turn) => {
    const round = Math.floor(turn / sides);
    return { side: (turn + round) % sides, number: round - warmup + 1 };
  });
}
