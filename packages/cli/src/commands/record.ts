import { constants } from "node:os";
import { formatValue, isProfpipeError, metrics, ProfpipeError } from "@profpipe/core";
import { parseQuantity } from "@profpipe/core/internal";
import {
  attach,
  type CaptureOptions,
  type Ending,
  ENDING_SIGNALS,
  inheritedDescriptors,
  programName,
  record,
  type Recorded,
  type RecordedRun,
  type RecordOptions,
} from "@profpipe/record";
import { InvalidArgumentError, Option } from "commander";
import { type CommandDefinition, type ExitStatus, UNUSABLE } from "../command.js";
import { byExtension } from "../emit.js";
import { addFlag } from "../flags/flags.js";
import type { Session } from "../session.js";
import { reportOn, targetOf, TIMED_OUT } from "./record-report.js";
import { recordSeries, type RunsFlags, VERSUS } from "./record-runs.js";

interface RecordFlags
  extends RunsFlags, Pick<CaptureOptions, "frequency" | "sampleBytes" | "sampleRate" | "output"> {
  readonly allocations?: boolean;
  readonly heap?: boolean;
  readonly waits?: boolean;
  readonly count?: boolean;
  readonly store?: string;
  readonly label?: readonly string[];
  readonly pid?: number;
  /** All in milliseconds. */
  readonly every?: number;
  readonly duration?: number;
  readonly timeout?: number;
}

/** The flags of each mode. Any one of them chooses it, but only --heap may pause a program for dumps. */
const MODES = {
  cpu: ["cpu", "frequency", "waits"],
  allocations: ["allocations", "sampleBytes", "sampleRate"],
  heap: ["heap"],
} as const;

/** In lines, since a log of CI shows no bar. */
const TICK_MS = 30_000;

export const command: CommandDefinition<RecordFlags> = {
  arguments: "[command...]",
  description:
    "Runs a program, writes a capture, and prints its summary to standard error. The command is " +
    "julia, luau or hl, or anything that starts Node.js, whose processes and workers are all " +
    "recorded. The program's input, output and exit status pass through, and the capture is kept " +
    "when it fails or is interrupted. Flags after the program's name are the program's.",
  examples: [
    ["record -- node app.js", "where the time goes"],
    ["record -o tests.cpuprofile -- npm test", "every process and worker of a command"],
    ["record --waits -- node server.js", "what it waits for, and on which line"],
    ["record --allocations -- node app.js --port 8080", "what allocates, garbage included"],
    ["record --heap --every 1min -- npm start", "what leaks"],
    ["record --heap --allocations -- node server.js", "and which function made it"],
    ["record --runs 10 -o runs -- node bench.js", "repeats, for diff --runs and check --runs"],
    ["record --runs 10 -- node old/bench.js --versus node new/bench.js", "two commands in turn"],
    ["record --count -- node old/bench.js --versus node new/bench.js", "to catch a change of 1%"],
    ["record --pid 4242 --duration 10s", "a Node.js server that is already running"],
    ["record --every 1m --store builds --label service=api -- npm start", "keep it under watch"],
    ["record --allocations --sample-rate 1 -- julia script.jl", "every allocation"],
    ["record -- hl game.hl", "with HashLink's own profiler"],
  ],
  addFlags(command, preset) {
    // Flags after the program's name are the program's, with or without `--`.
    command.parent?.enablePositionalOptions();
    command
      .passThroughOptions()
      .usage(
        "[options] -- <command...>\n" +
          "       profpipe record [options] --runs <n> -- <command...> [--versus <command...>]\n" +
          "       profpipe record [options] --pid <n>",
      )
      .option("--cpu", "record where the time goes (the default)")
      .option("--waits", "Node.js and Julia 1.12: also record where tasks wait, as the metric wait")
      .option(
        "--allocations",
        "Node.js and Julia: record what allocates; with --heap, what made each leak",
      )
      .option(
        "--heap",
        "Node.js and Julia: take heap dumps, which pause the program, and report what leaks",
      )
      .addOption(
        new Option(
          "--count",
          "any program: count its instructions under Valgrind, which is slow but repeatable",
        ).conflicts([...Object.values(MODES).flat(), "pid", "every", "store"]),
      )
      .option(
        "--pid <n>",
        "record a running Node.js process instead of a command",
        within(1, 2 ** 31 - 1),
      )
      .option("--duration <time>", "with --pid: how long (default: until Ctrl-C)", milliseconds)
      .option(
        "--timeout <time>",
        "stop a command that runs longer, mark its capture incomplete, and exit with 124",
        milliseconds,
      )
      .addOption(
        new Option(
          "--runs <n>",
          "record this many runs into a folder; after --versus, a second command takes turns",
        )
          .argParser(within(1, 100_000))
          .conflicts(["pid", "duration", "heap", "every", "store"]),
      )
      .option(
        "--warmup <n>",
        "with --runs: how many to throw away first (default: 1)",
        within(0, 100_000),
      )
      .option("--frequency <hz>", "CPU samples a second", within(1, 100_000))
      .option(
        "--sample-bytes <n>",
        "Node.js: the mean bytes between sampled allocations",
        within(1, 2 ** 30),
      )
      .option("--sample-rate <fraction>", "Julia: the share of allocations to record", within(0, 1))
      .option(
        "--every <time>",
        "the time between dumps (default: 30s), or with --store of a capture (1m)",
        milliseconds,
      )
      .addOption(
        new Option(
          "--store <store>",
          "Node.js: add a capture to this store for each period",
        ).conflicts("heap"),
      )
      .option(
        "--label <name=value>",
        "with --store: a label of each capture; may be repeated",
        (label: string, earlier: string[] = []) => [...earlier, label],
      )
      .option(
        "-o, --output <path>",
        "the capture, or the folder for dumps or runs (default: profpipe.cpuprofile or the like)",
      )
      .addOption(new Option("--source-maps").hideHelp())
      .option("--no-source-maps", "keep the names and lines of the JavaScript that ran");
    for (const option of command.options) {
      if (MODES.cpu.some((name) => name === option.attributeName()))
        option.conflicts([...MODES.allocations, ...MODES.heap]);
    }
    for (const option of preset.optionsOf("summary")) {
      if (option.name === "sourceRoot") addFlag(command, option);
      if (option.name === "showStrings") addFlag(command, option);
      if (option.name === "stripPath")
        addFlag(command, {
          ...option,
          description: "with --versus: the folder of a checkout, once for each",
        });
      if (option.name === "limit")
        addFlag(command, { ...option, description: "rows in the summary (default: 12)" });
    }
  },
  async run(session, words) {
    const options = optionsOf(session);
    const { pid, duration, timeout, warmup, store, count } = session.flags;
    // One count of each command is enough.
    const { runs = count && words.includes(VERSUS) ? 1 : undefined } = session.flags;
    if ((pid === undefined) === (words.length === 0)) {
      throw new ProfpipeError("usage", "record needs either a command or --pid", {
        hint: "For example: profpipe record -- node app.js",
      });
    }
    if (runs !== undefined) {
      return endLikewise(await recordSeries(session, words, options, runs));
    }
    if (warmup !== undefined || session.flags.stripPath) {
      throw new ProfpipeError("usage", "--warmup and --strip-path need --runs");
    }
    if (pid !== undefined && timeout !== undefined) {
      const hint = "With --pid, use --duration.";
      throw new ProfpipeError("usage", "--timeout needs a command", { hint });
    }
    if (pid === undefined && duration !== undefined) {
      const hint = "To limit a command's time, use --timeout.";
      throw new ProfpipeError("usage", "--duration needs --pid", { hint });
    }
    if (store !== undefined) return recordInto(store, session, words, options);
    if (pid !== undefined) {
      const recorded = await attachUntilSignal(session, pid, options);
      const target = ["--pid", String(pid), "--duration", "10s"];
      return reportOn(session, recorded, `process ${pid} gave no capture`, { target });
    }

    const { ending, timedOut, ...recorded } = await record(words, {
      ...options,
      forwardSignals: true,
    });
    try {
      const how = typeof ending === "number" ? `ended with status ${ending}` : `died of ${ending}`;
      await reportOn(session, recorded, `${programName(words[0])} ${how} and wrote no capture`, {
        partial: timedOut,
        target: targetOf(words),
      });
    } catch (error) {
      // The program's status matters more to a script if it failed, or could only run unrecorded.
      // But after a success, the script would take an older capture for this run's.
      const codes = recorded.warnings.map(({ code }) => code);
      const wasLetRun =
        !recorded.output && codes.includes("unrecordable") && !codes.includes("stale");
      if ((ending === 0 && !timedOut && !wasLetRun) || !isProfpipeError(error)) throw error;
      session.tell(`profpipe: ${error.message}`);
    }
    return timedOut ? TIMED_OUT : endLikewise(ending);
  },
};

async function recordInto(
  store: string,
  session: Session<RecordFlags>,
  words: readonly string[],
  given: RecordOptions,
): Promise<ExitStatus> {
  const { keepPeriods } = await import("../store/keep-periods.js");
  const keeper = await keepPeriods(session, store);
  const { pid } = session.flags;
  const options = { ...given, onPeriod: keeper.add };
  const {
    ending = 0,
    timedOut,
    warnings,
  }: Recorded & Partial<RecordedRun> = await (pid === undefined
    ? record(words, { ...options, forwardSignals: true })
    : attachUntilSignal(session, pid, options));
  for (const warning of warnings) session.warn(warning);
  const isWhole = await keeper.finish();
  return timedOut ? TIMED_OUT : ending === 0 && !isWhole ? UNUSABLE : endLikewise(ending);
}

function within(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = text.trim() === "" ? NaN : Number(text);
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Expected a number from ${least} to ${most}.`);
  };
}

function milliseconds(text: string): number {
  if (/^[\d.]+ ?(ms|s|m|min)$/.test(text))
    return parseQuantity(text.replace(/m$/, "min"), metrics.time) / 1e6;
  throw new InvalidArgumentError("Expected a time such as 500ms, 10s or 2min.");
}

function optionsOf(session: Session<RecordFlags>): RecordOptions {
  const { flags, preset } = session;
  const isGiven = (names: readonly string[]): boolean => names.some((name) => name in flags);
  if (flags.every !== undefined && !flags.heap && flags.store === undefined) {
    const hint =
      "Each dump pauses the program, so add --heap if you want them. For a capture of each period, add --store.";
    throw new ProfpipeError("usage", "--every is the time between heap dumps", { hint });
  }
  if (flags.label && flags.store === undefined)
    throw new ProfpipeError("usage", "--label needs --store");
  if (flags.store?.includes("?"))
    throw new ProfpipeError("usage", "--store takes a whole store, without a query");
  if (flags.heap && flags.sampleBytes !== undefined)
    throw new ProfpipeError(
      "usage",
      "--sample-bytes cannot be used with --heap, for which every allocation is traced",
    );
  const sampled = isGiven(MODES.allocations) ? "allocations" : "cpu";
  const mode = flags.count ? "instructions" : flags.heap ? "heap" : sampled;
  const format = byExtension(preset.exporters, flags.output ?? "");
  const written = flags.count ? "pprof" : "the runtime's own format";
  if (format?.accepts.join() === "stacks" && format.name !== written) {
    throw new ProfpipeError("usage", `record writes ${written}, not ${format.name}`, {
      hint: `Record first, then: profpipe convert CAPTURE -o ${flags.output}`,
    });
  }
  let ticker: NodeJS.Timeout | undefined;
  function onStart(): void {
    if (flags.count && !ticker) {
      session.tell("Counting under Valgrind, which takes about a hundred times as long as usual.");
      const elapsed = (): string =>
        formatValue(Math.round(performance.now() / 1e3) * 1e9, "nanoseconds");
      ticker = setInterval(
        () => session.tell(`Still counting, after ${elapsed()}.`),
        TICK_MS,
      ).unref();
    }
    if (mode === "heap")
      session.tell(
        "Each heap dump pauses the program, for seconds if its heap is large, and can take several times its memory.",
      );
    if (flags.pid !== undefined)
      session.tell(`Recording process ${flags.pid}. Ctrl-C ends the recording.`);
  }
  return {
    ...flags,
    mode,
    sites: mode === "heap" && isGiven(MODES.allocations),
    everyMs: flags.every,
    timeoutMs: flags.timeout,
    descriptors: inheritedDescriptors(),
    onStart,
  };
}

async function attachUntilSignal(
  { flags }: Session<RecordFlags>,
  pid: number,
  options: CaptureOptions,
): Promise<Recorded> {
  const abort = new AbortController();
  const stop = (): void => abort.abort();
  // A second signal ends us, in case the process no longer answers.
  for (const signal of ENDING_SIGNALS) process.once(signal, stop);
  try {
    return await attach(pid, { ...options, durationMs: flags.duration, signal: abort.signal });
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, stop);
  }
}

/** Dies of the program's signal, so that a shell's loop stops on Ctrl-C as it would without us. */
function endLikewise(ending: Ending): ExitStatus {
  if (typeof ending === "number") return ending;
  // Node.js ignores some signals, and takes SIGUSR1 for a request to open its debugging port.
  if (/^SIG(INT|TERM|HUP|KILL)$/.test(ending)) process.kill(process.pid, ending);
  return 128 + constants.signals[ending as NodeJS.Signals];
}
