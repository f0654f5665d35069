import type { WriteStream } from "node:tty";
import { type Exporter, isProfpipeError, ProfpipeError, type Report, write } from "@profpipe/core";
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

/** Writes a report where the flags say. Each exporter takes the flags that it declared. */
export async function emit(session: Session, report: Report, exporter: Exporter): Promise<void> {
  const { name, accepts } = exporter;
  if (!accepts.includes(report.kind)) {
    const hint = accepts.includes("stacks")
      ? "Use `profpipe convert` for that."
      : `Its kind is "${report.kind}", and ${name} takes: ${accepts.join(", ")}.`;
    throw new ProfpipeError("usage", `this command's result cannot be written as ${name}`, {
      hint,
    });
  }
  const { output = "-", ...flags } = session.flags as { output?: string };
  if (output === "-") return print(report, exporter, process.stdout, flags);
  const options = { color: false, ...flags };
  await writeInterruptibly(report, exporter, output, { options, inputs: session.inputs });
}

/** Writes to a standard stream, fitted to it if it is a terminal. Its reader may leave early. */
export async function print(
  report: Report,
  exporter: Exporter,
  to: WriteStream,
  flags = {},
): Promise<void> {
  const options = to.isTTY ? { width: to.columns, color: to.hasColors() } : { color: false };
  try {
    await write(report, exporter, to, { options: { ...options, ...flags } });
  } catch (error) {
    const cause = isProfpipeError(error) ? (error.cause as NodeJS.ErrnoException) : undefined;
    if (cause?.code !== "EPIPE") throw error;
  }
}
