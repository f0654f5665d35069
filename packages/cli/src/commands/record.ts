import { constants } from "node:os";
import { type Exporter, isProfpipeError, ProfpipeError } from "@profpipe/core";
import { InvalidArgumentError } from "commander";
import { lastValueFrom } from "rxjs";
import type { CommandDefinition, ExitStatus } from "../command.js";
import { byExtension, print } from "../emit.js";
import { addFlag } from "../flags/flags.js";
import { keepCapture, prepareCapture } from "../record/capture-file.js";
import { type Ending, runProgram } from "../record/run-program.js";
import type { Recording, Runtime } from "../record/runtime.js";
import { runtimeOf } from "../record/runtimes.js";
import type { Session } from "../session.js";

interface RecordFlags extends Omit<Recording, "mode" | "capture"> {
  readonly allocations?: boolean;
  readonly output?: string;
  readonly limit?: number;
  readonly sourceMaps?: boolean;
  readonly sourceRoot?: string;
}

export const command: CommandDefinition<RecordFlags> = {
  arguments: "<command...>",
  description:
    "Runs a Node.js or Julia program, writes a capture, and prints its summary to standard error. " +
    "The program's input, output and exit status pass through, and the capture is kept when it " +
    "fails or is interrupted. Flags after the program's name are the program's.",
  examples: [
    ["record -- node app.js", "where the time goes"],
    ["record --allocations -- node app.js --port 8080", "what allocates, garbage included"],
    ["record --allocations --sample-rate 1 -- julia script.jl", "every allocation"],
    ["record -o before.cpuprofile -- node_modules/.bin/tsc", "a tool that is a Node.js script"],
  ],
  addFlags(command, preset) {
    // Flags after the program's name are the program's, with or without `--`.
    command.parent?.enablePositionalOptions();
    command
      .passThroughOptions()
      .usage("[options] -- <command...>")
      .option("--cpu", "record where the time goes (the default)")
      .option("--allocations", "record what allocates")
      .option("--frequency <hz>", "CPU samples a second", within(1, 100_000))
      .option(
        "--sample-bytes <n>",
        "Node.js: the mean bytes between sampled allocations",
        within(1, 2 ** 30),
      )
      .option("--sample-rate <fraction>", "Julia: the share of allocations to record", within(0, 1))
      .option("-o, --output <file>", "the capture (default: profpipe.cpuprofile or the like)");
    for (const option of command.options) {
      if (!["--cpu", "--frequency"].includes(option.long ?? "")) continue;
      option.conflicts(["allocations", "sampleRate", "sampleBytes"]);
    }
    for (const option of preset.optionsOf("summary")) {
      if (option.name === "limit")
        addFlag(command, { ...option, description: "rows in the summary (default: 12)" });
      if (option.plugin?.name === "source-maps") addFlag(command, option);
    }
  },
  async run(session, words) {
    const [program, ...args] = words;
    const { allocations, frequency, sampleRate, sampleBytes, output } = session.flags;
    const runtime = await runtimeOf(program);
    checkFlags(session, runtime);
    const mode = (allocations ?? sampleRate ?? sampleBytes) === undefined ? "cpu" : "allocations";
    const path = output ?? `profpipe${runtime.extensions[mode]}`;
    const draft = await prepareCapture(path, words);
    const recording = { mode, capture: draft.path, frequency, sampleRate, sampleBytes } as const;

    const ending = await runProgram(program, runtime.launch(args, recording));
    try {
      if (!(await keepCapture(draft))) throw noCapture(program, ending);
      await printSummary(session, path);
    } catch (error) {
      // That the program failed matters more to a script than that we did.
      if (ending === 0 || !isProfpipeError(error)) throw error;
      session.tell(`profpipe: ${error.message}`);
    }
    return endLikewise(ending);
  },
};

function within(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = text.trim() === "" ? NaN : Number(text);
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Expected a number from ${least} to ${most}.`);
  };
}

function checkFlags({ flags, preset }: Session<RecordFlags>, runtime: Runtime): void {
  const given = { "--sample-rate": flags.sampleRate, "--sample-bytes": flags.sampleBytes };
  for (const [flag, value] of Object.entries(given)) {
    if (value === undefined || flag === runtime.allocationFlag) continue;
    const hint = `Use ${runtime.allocationFlag}.`;
    throw new ProfpipeError("usage", `${runtime.name} has no ${flag}`, { hint });
  }
  const format = byExtension(preset.exporters, flags.output ?? "")?.name;
  if (format === undefined || ["json", "text", "markdown"].includes(format)) return;
  throw new ProfpipeError("usage", `record writes the runtime's own format, not ${format}`, {
    hint: `Record first, then: profpipe convert CAPTURE -o ${flags.output}`,
  });
}

function noCapture(program: string, ending: Ending): ProfpipeError {
  const how = typeof ending === "number" ? `ended with status ${ending}` : `died of ${ending}`;
  return new ProfpipeError("unreadable", `${program} ${how} and wrote no capture`);
}

/** To standard error, since standard output is the program's. */
async function printSummary(session: Session<RecordFlags>, path: string): Promise<void> {
  session.tell("");
  session.tell(`Wrote ${path}`);
  const { limit, sourceMaps, sourceRoot } = session.flags;
  const query = { limit, sourceMaps, sourceRoot, to: "text" };
  const report = await lastValueFrom(session.run([path], query));
  await print(report, session.preset.exporterOf(query) as Exporter, process.stderr);
}

/** Dies of the program's signal, so that a shell's loop stops on Ctrl-C as it would without us. */
function endLikewise(ending: Ending): ExitStatus {
  if (typeof ending === "number") return ending;
  // Node.js ignores some signals, and takes SIGUSR1 for a request to open its debugging port.
  if (/^SIG(INT|TERM|HUP|KILL)$/.test(ending)) process.kill(process.pid, ending);
  return 128 + constants.signals[ending];
}
