import { constants } from "node:os";
import { type Exporter, isProfpipeError, ProfpipeError, write } from "@profpipe/core";
import { viewOptions } from "@profpipe/preset";
import { InvalidArgumentError, Option } from "commander";
import { lastValueFrom } from "rxjs";
import type { CommandDefinition, ExitStatus } from "../command.js";
import { byExtension } from "../emit.js";
import { addFlag, dashed } from "../flags/flags.js";
import { prepareCapture } from "../record/capture-file.js";
import { type Ending, runProgram } from "../record/run-program.js";
import type { Recording, Runtime } from "../record/runtime.js";
import { runtimeOf } from "../record/runtimes.js";
import type { Session } from "../session.js";

interface RecordFlags extends Omit<Recording, "mode" | "capture"> {
  readonly allocations?: boolean;
  readonly output?: string;
  readonly limit?: number;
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
  addFlags(command) {
    const cpuOnly = (option: Option): Option =>
      option.conflicts(["allocations", "sampleRate", "sampleBytes"]);
    const forAllocations = (flags: string, description: string): Option =>
      new Option(flags, description).implies({ allocations: true });
    // Flags after the program's name are the program's, with or without `--`.
    command.parent?.enablePositionalOptions();
    command
      .passThroughOptions()
      .usage("[options] -- <command...>")
      .addOption(cpuOnly(new Option("--cpu", "record where the time goes (the default)")))
      .option("--allocations", "record what allocates")
      .addOption(
        cpuOnly(
          new Option("--frequency <hz>", "CPU samples a second").argParser(within(1, 100_000)),
        ),
      )
      .addOption(
        forAllocations(
          "--sample-bytes <n>",
          "Node.js: the mean bytes between sampled allocations",
        ).argParser(within(1, 2 ** 30)),
      )
      .addOption(
        forAllocations(
          "--sample-rate <fraction>",
          "Julia: the share of allocations to record",
        ).argParser(within(0, 1)),
      )
      .option("-o, --output <file>", "the capture (default: profpipe.cpuprofile or the like)");
    addFlag(command, "limit", viewOptions({ limit: "show this many rows in the summary" }).limit);
  },
  async run(session, words) {
    const [program, ...args] = words;
    const { allocations, frequency, sampleRate, sampleBytes, output } = session.flags;
    const runtime = runtimeOf(program);
    checkFlags(session, runtime);
    const mode = allocations ? "allocations" : "cpu";
    const path = output ?? `profpipe${runtime.extensions[mode]}`;
    const file = await prepareCapture(path, words);
    const recording = { mode, capture: file.draft, frequency, sampleRate, sampleBytes } as const;

    const ending = await runProgram(program, runtime.launch(args, recording));
    try {
      if (!(await file.keep())) throw noCapture(program, ending);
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

function checkFlags(session: Session<RecordFlags>, { name, allocationSetting }: Runtime): void {
  const other = allocationSetting === "sampleRate" ? "sampleBytes" : "sampleRate";
  if (session.flags[other] !== undefined) {
    throw new ProfpipeError("usage", `${name} has no --${dashed(other)}`, {
      hint: `Use --${dashed(allocationSetting)}.`,
    });
  }
  const exporter = byExtension(session.preset.exporters, session.flags.output ?? "");
  if (exporter && !["json", "text", "markdown"].includes(exporter.name)) {
    throw new ProfpipeError(
      "usage",
      `record writes the runtime's own format, not ${exporter.name}`,
      {
        hint: `Record first, then: profpipe convert CAPTURE -o ${session.flags.output}`,
      },
    );
  }
}

function noCapture(program: string, ending: Ending): ProfpipeError {
  const how = typeof ending === "number" ? `ended with status ${ending}` : `died of ${ending}`;
  return new ProfpipeError("unreadable", `${program} ${how} and wrote no capture`);
}

/** To standard error, since standard output is the program's. */
async function printSummary(session: Session<RecordFlags>, path: string): Promise<void> {
  const { stderr } = process;
  session.tell("");
  session.tell(`Wrote ${path}`);
  const { preset, flags, warn, showProgress } = session;
  const query = { limit: flags.limit, to: "text" };
  const report = await lastValueFrom(
    preset.run(path, query, { onWarning: warn, onProgress: showProgress }),
  );
  session.clearProgress();
  const options = stderr.isTTY ? { width: stderr.columns, color: stderr.hasColors() } : {};
  await write(report, preset.exporterOf(query) as Exporter, stderr, { options });
}

/** Dies of the program's signal, so that a shell's loop stops on Ctrl-C as it would without us. */
function endLikewise(ending: Ending): ExitStatus {
  if (typeof ending === "number") return ending;
  // Node.js ignores some signals, and takes SIGUSR1 for a request to open its debugging port.
  if (/^SIG(INT|TERM|HUP|KILL)$/.test(ending)) process.kill(process.pid, ending);
  return 128 + constants.signals[ending];
}
