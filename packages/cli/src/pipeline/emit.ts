import { type Exporter, isProfpipeError, ProfpipeError, type Report, write } from "@profpipe/core";
import { lastValueFrom, type Observable } from "rxjs";
import { optionValuesOf } from "../flags/plugin-flags.js";
import type { Session } from "../session.js";
import { interruptibly } from "../terminal/interrupt.js";

/** The exporter that `--to`, `--json` or the ending of `-o` asks for, if any does. */
export function chosenExporter({ flags, plugins }: Session): Exporter | undefined {
  const { exporters } = plugins;
  const name = flags.json ? "json" : flags.to;
  if (name === undefined) return byExtension(exporters, flags.output ?? "");
  const named = exporters.find((exporter) => exporter.name === name);
  if (named) return named;
  throw new ProfpipeError("usage", `there is no output format "${name}"`, {
    hint: `Choose from: ${exporters.map((exporter) => exporter.name).join(", ")}.`,
  });
}

/** The longest ending wins, so that `.speedscope.json` is not taken for `.json`. */
function byExtension(exporters: readonly Exporter[], path: string): Exporter | undefined {
  return exporters
    .flatMap((exporter) => (exporter.extensions ?? []).map((ending) => ({ exporter, ending })))
    .filter(({ ending }) => path.toLowerCase().endsWith(ending))
    .sort((a, b) => b.ending.length - a.ending.length)
    .at(0)?.exporter;
}

/** The chosen exporter, or else text. */
export function exporterOf(session: Session): Exporter {
  return chosenExporter(session) ?? session.plugins.exporters[0];
}

/** True when a person will read the result, who wants the top of it and not every row. */
export function isForPeople(session: Session): boolean {
  return ["text", "markdown"].includes(exporterOf(session).name);
}

/** `--limit` if it was given; otherwise `usual` for people, and everything for programs. */
export function limitOf(session: Session, usual: number): number {
  return session.flags.limit ?? (isForPeople(session) ? usual : Infinity);
}

/** Waits for the report, and writes it where and as the output flags say. */
export async function emit(
  session: Session,
  result: Report | Observable<Report>,
  exporter: Exporter = exporterOf(session),
): Promise<void> {
  const path = session.flags.output === "-" ? undefined : session.flags.output;
  const terminal = path === undefined && process.stdout.isTTY ? process.stdout : undefined;
  if (terminal && exporter.binary) {
    throw new ProfpipeError("usage", `${exporter.name} is a binary format, unfit for a terminal`, {
      hint: "Name a file with -o, or redirect the output.",
    });
  }
  const report = "subscribe" in result ? await lastValueFrom(result) : result;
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

  const options = {
    width: terminal?.columns,
    color: terminal?.hasColors() ?? false,
    ...optionValuesOf(session.flags),
  };
  if (path !== undefined) {
    const { inputs } = session;
    await interruptibly((signal) => write(report, exporter, path, { options, inputs, signal }));
  } else {
    await write(report, exporter, process.stdout, { options }).catch(unlessReaderLeft);
  }
}

function unlessReaderLeft(error: unknown): void {
  const cause = isProfpipeError(error)
    ? (error.cause as NodeJS.ErrnoException | undefined)
    : undefined;
  if (cause?.code !== "EPIPE") throw error;
}
