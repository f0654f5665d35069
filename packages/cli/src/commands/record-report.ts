import { statSync } from "node:fs";
import { dirname } from "node:path";
import { type Exporter, ProfpipeError, type Query } from "@profpipe/core";
import type { Recorded } from "@profpipe/record";
import { lastValueFrom } from "rxjs";
import { print } from "../emit.js";
import type { Session } from "../session.js";

export interface ReportFlags {
  readonly limit?: number;
  readonly showStrings?: boolean;
  readonly sourceMaps?: boolean;
  readonly sourceRoot?: string;
  readonly stripPath?: readonly string[];
}

/** The exit status of `timeout`, which scripts know. */
export const TIMED_OUT = 124;

type Dumps = readonly string[];

/** Says what a recording shows. It goes to standard error, since standard output is the program's. */
export async function reportOn(
  session: Session<ReportFlags>,
  { output, dumps, warnings }: Recorded,
  failure: string,
  partial: boolean = false,
): Promise<void> {
  if (output !== undefined) {
    const count = dumps.flat().length;
    session.tell("");
    session.tell(
      `Wrote ${count > 0 ? `${count} heap dump${count > 1 ? "s" : ""} to ` : ""}${output}`,
    );
  }
  // With their source, those that the capture holds too are not said twice.
  for (const warning of warnings) session.warn({ ...warning, source: output });
  if (output === undefined) throw new ProfpipeError("unreadable", failure);
  // Its maps are applied already, or not wanted.
  if (dumps.length === 0) return show(session, [output], { sourceMaps: false, partial });

  const [chosen, ...others] = dumps.toSorted((a, b) => growth(b) - growth(a));
  const { sourceMaps = true, sourceRoot } = session.flags;
  const mapping = { sourceMaps, sourceRoot };
  if (others.length > 0) {
    session.tell(
      `Of ${dumps.length} threads, this is the one whose heap grew most. For another: profpipe leaks ${dirname(others[0][0])}`,
    );
  }
  if (chosen.length === 1) {
    session.tell("One dump cannot show a leak. Record for longer, or give a shorter --every.");
    return show(session, chosen, mapping);
  }
  const [previous, last] = chosen.slice(-2).map(sizeOf);
  const hasLetGo = chosen.length > 2 && last < previous;
  if (hasLetGo)
    session.tell(
      "The last dump is left out: it is smaller, as when a program lets go of its data at exit.",
    );
  return show(session, hasLetGo ? chosen.slice(0, -1) : chosen, { ...mapping, report: "leaks" });
}

function sizeOf(path: string): number {
  return statSync(path).size;
}

function growth(dumps: Dumps): number {
  const sizes = dumps.map(sizeOf);
  return Math.max(...sizes) - sizes[0];
}

export async function show(
  session: Session<ReportFlags>,
  files: readonly (string | readonly string[])[],
  options: Query,
): Promise<void> {
  const { limit, showStrings, stripPath } = session.flags;
  const query = { ...options, limit, showStrings, stripPath, to: "text" };
  // Most programs have nothing to map, and nobody asked.
  const report = await lastValueFrom(session.run(files, query, ["no-match"]));
  await print(report, session.preset.exporterOf(query) as Exporter, process.stderr);
}
