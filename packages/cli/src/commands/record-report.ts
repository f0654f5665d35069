import { existsSync } from "node:fs";
import { type Exporter, ProfpipeError, type Query } from "@profpipe/core";
import { quoted } from "@profpipe/core/internal";
import { allocationsBeside, OUT_OF_MEMORY, type Recorded } from "@profpipe/record";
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

const RECORD_WAITS = "profpipe record --waits";

/** The words that record a command again. Undefined if an argument may be private. */
export function targetOf(words: readonly string[]): readonly string[] | undefined {
  const isScript = /^(npm|pnpm|yarn) (start|test|run [\w:-]+)$/.test(words.join(" "));
  return isScript || words.slice(1).every(existsSync) ? ["--", ...words] : undefined;
}

/**
 * Says what a recording shows. It goes to standard error, since standard output is the program's.
 * `target` has the words that record the same again.
 */
export async function reportOn(
  session: Session<ReportFlags>,
  { output, dumps, warnings }: Recorded,
  failure: string,
  { partial, target }: { partial?: boolean; target?: readonly string[] } = {},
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
  if (dumps.length === 0)
    return show(session, [output], { sourceMaps: false, partial: partial || undefined }, target);

  const { sourceMaps, sourceRoot } = session.flags;
  const mapping = { sourceMaps, sourceRoot };
  const hasCrashed = warnings.some(({ code }) => code === OUT_OF_MEMORY);
  if (hasCrashed || dumps.some(({ length }) => length > 1)) {
    const allocations = allocationsBeside(dumps[0][0]);
    return show(session, [dumps.flat()], { ...mapping, allocations, report: "leaks" });
  }
  session.tell("One dump cannot show a leak. Record for longer, or give a shorter --every.");
  return show(session, dumps[0], mapping);
}

export async function show(
  session: Session<ReportFlags>,
  files: readonly (string | readonly string[])[],
  options: Query,
  target?: readonly string[],
): Promise<void> {
  const { limit, showStrings, stripPath } = session.flags;
  const query = { ...options, limit, showStrings, stripPath, to: "text" };
  const report = await lastValueFrom(session.run(files, query));
  // Mapping a capture again would do no harm, and the flag would only puzzle.
  const isPlain = session.flags.sourceMaps === false;
  const next = report.next?.map((line) =>
    isPlain ? line : line.replace(/ --no-source-maps\b/, ""),
  );
  if (target && report.notes?.some((note) => note.includes(RECORD_WAITS)))
    next?.splice(0, next.length, [RECORD_WAITS, ...target.map(quoted)].join(" "));
  await print({ ...report, next }, session.preset.exporterOf(query) as Exporter, process.stderr);
}
