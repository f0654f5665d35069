import { fstatSync } from "node:fs";
import { ProfpipeError } from "@profpipe/core";
import {
  type CaptureOptions,
  type Ending,
  programName,
  recordRuns,
  type RunProgress,
} from "@profpipe/record";
import type { Session } from "../session.js";
import { type ReportFlags, show, TIMED_OUT } from "./record-report.js";

export interface RunsFlags extends ReportFlags {
  readonly runs?: number;
  readonly warmup?: number;
}

/** Stands between two commands. It is no flag of ours, since those end where the first begins. */
export const VERSUS: string = "--versus";
/** As many as `diff --runs` needs. */
const FEWEST_TO_COMPARE = 3;

/** Records one command several times, or two in turn, and says what the runs show. */
export async function recordSeries(
  session: Session<RunsFlags>,
  words: readonly string[],
  options: CaptureOptions,
  runs: number,
): Promise<Ending> {
  const at = words.indexOf(VERSUS);
  const [command, versus] = at < 0 ? [words] : [words.slice(0, at), words.slice(at + 1)];
  const isOneCount = options.mode === "instructions" && runs === 1;
  if (versus && runs < FEWEST_TO_COMPARE && !isOneCount) {
    throw new ProfpipeError(
      "usage",
      `it takes at least ${FEWEST_TO_COMPARE} runs to compare two commands`,
    );
  }
  const input = fstatSync(0);
  if (input.isFile() && input.size > 0) {
    const message = "the runs do not get standard input. Use: sh -c 'COMMAND < FILE'";
    session.warn({ code: "no-input", message });
  }
  const { series, stoppedBy, warnings } = await recordRuns(command, {
    ...options,
    runs,
    warmup: session.flags.warmup,
    versus,
    forwardSignals: true,
    onRun: progressOn(session),
  });

  session.tell("");
  for (const { folder, captures } of series) {
    const { length } = captures;
    if (length > 0) session.tell(`Wrote ${length} capture${length > 1 ? "s" : ""} to ${folder}`);
  }
  for (const warning of warnings) session.warn(warning);
  if (stoppedBy) {
    const { ending, timedOut } = stoppedBy;
    const which = stoppedBy.command === versus ? "the second command" : "the first command";
    const who = versus ? which : programName(command[0]);
    if (timedOut) {
      session.tell(`profpipe: ${who} ran out of time, so no more runs are made`);
      return TIMED_OUT;
    }
    const what = `${who} ${typeof ending === "number" ? "ended with status" : "was stopped by"} ${ending}`;
    if (ending === 0) throw new ProfpipeError("unreadable", `${what} and wrote no capture`);
    session.tell(`profpipe: ${what}, so that run is not kept, and no more are made`);
    return ending;
  }
  const files = series.map(({ captures }) => captures);
  // Their maps are applied already, or not wanted.
  const view = versus ? { report: "diff", runs: !isOneCount } : { per: `${runs}:run` };
  await show(session, files, { ...view, sourceMaps: false });
  return 0;
}

function progressOn(session: Session): (progress: RunProgress) => void {
  const startedAt = performance.now();
  let warmups = 0;
  return ({ done, total, isWarmup }) => {
    warmups += Number(isWarmup);
    const seconds = Math.ceil((((performance.now() - startedAt) / done) * (total - done)) / 1000);
    const run = isWarmup ? "warming up" : `run ${done + 1 - warmups} of ${total - warmups}`;
    // The program's own output follows on the same line.
    session.progress(done / total, `${run}${done > 0 ? `, ${seconds} s left` : ""}  `);
  };
}
