import {
  type Exporter,
  isProfpipeError,
  type OptionValues,
  ProfpipeError,
  type Report,
  write,
} from "@profpipe/core";
import type { Session } from "./session.js";
import { writeInterruptibly } from "./terminal/interrupt.js";

/** The longest ending wins, so that `.speedscope.json` is not taken for `.json`. */
export function byExtension(exporters: readonly Exporter[], path: string): Exporter | undefined {
  return exporters
    .flatMap((exporter) => (exporter.extensions ?? []).map((ending) => ({ exporter, ending })))
    .filter(({ ending }) => path.toLowerCase().endsWith(ending))
    .sort((a, b) => b.ending.length - a.ending.length)
    .at(0)?.exporter;
}

export function refuseTerminal({ name, binary }: Exporter, output = "-"): void {
  if (!binary || output !== "-" || !process.stdout.isTTY) return;
  throw new ProfpipeError("usage", `${name} is a binary format, unfit for a terminal`, {
    hint: "Name a file with -o, or redirect the output.",
  });
}

/** Writes a report where the flags say. */
export async function emit(
  session: Session<{ readonly output?: string }>,
  report: Report,
  exporter: Exporter,
): Promise<void> {
  const { output = "-" } = session.flags;
  session.clearProgress();
  if (!exporter.accepts.includes(report.kind)) {
    throw new ProfpipeError(
      "usage",
      `this command's result cannot be written as ${exporter.name}`,
      {
        hint: exporter.accepts.includes("stacks")
          ? "Use `profpipe convert` for that."
          : `Its kind is "${report.kind}", and ${exporter.name} takes: ${exporter.accepts.join(", ")}.`,
      },
    );
  }

  const terminal = output === "-" && process.stdout.isTTY ? process.stdout : undefined;
  // Each exporter takes the flags that it declared.
  const options: OptionValues = {
    width: terminal?.columns,
    color: terminal?.hasColors() ?? false,
    ...session.flags,
  };
  if (output === "-")
    await write(report, exporter, process.stdout, { options }).catch(unlessReaderLeft);
  else await writeInterruptibly(report, exporter, output, { options, inputs: session.inputs });
}

function unlessReaderLeft(error: unknown): void {
  const cause = isProfpipeError(error)
    ? (error.cause as NodeJS.ErrnoException | undefined)
    : undefined;
  if (cause?.code !== "EPIPE") throw error;
}
