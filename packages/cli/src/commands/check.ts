// What `check` does beyond its report: it saves a baseline, and may excuse a failure.
import { stat } from "node:fs/promises";
import { type Exporter, isProfpipeError, ProfpipeError, read, type Report } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import { baselineFile, type Check, formatVerdict, type Verdict } from "@profpipe/reducer-budget";
import { check, savedBaseline } from "@profpipe/reports";
import { lastValueFrom, type Observable, toArray } from "rxjs";
import { type CommandDefinition, type ExitStatus, FAILED, UNUSABLE } from "../command.js";
import { emit } from "../emit.js";
import type { Session } from "../session.js";
import { writeInterruptibly } from "../terminal/interrupt.js";
import { reportCommand, type ReportFlags } from "./report.js";

type CheckFlags = ReportFlags & { readonly saveBaseline?: string; readonly warnOnly?: boolean };

export function checkCommand(preset: Preset): CommandDefinition<CheckFlags> {
  return reportCommand(check, preset, {
    options: {
      saveBaseline: {
        type: "string",
        argument: "<file>",
        description: "save this run as a baseline, unless a check fails",
      },
      warnOnly: { type: "flag", description: "report what is over its limit, but exit with 0" },
    },
    queryOf: ({ saveBaseline, warnOnly, ...query }) => ({
      ...query,
      withBaseline: saveBaseline !== undefined,
    }),
    finish,
  });
}

async function finish(
  session: Session<CheckFlags>,
  reports: Observable<Report>,
  exporter: Exporter,
): Promise<ExitStatus> {
  const { saveBaseline, output = "-" } = session.flags;
  if (saveBaseline !== undefined) await checkReplaceable(saveBaseline);
  const results = await lastValueFrom(reports.pipe(toArray()));
  const verdict = results.find((report): report is Verdict => report.kind === "table");
  const current = results.find(({ kind }) => kind === "sections");
  if (saveBaseline !== undefined && current) {
    // A baseline may replace the one that it was compared with.
    const inputs = session.inputs.filter((input) => input !== session.flags.baseline);
    session.inputs.push(saveBaseline);
    if (verdict?.passed === false) {
      session.tell(`A check failed, so ${saveBaseline} was not written.`);
    } else {
      await writeInterruptibly(current, baselineFile(), saveBaseline, { inputs });
      session.tell(`Saved the baseline ${saveBaseline}.`);
    }
  }
  if (!verdict) return 0;

  await emit(session, verdict, exporter);
  // The log should say why the build failed, wherever the report went.
  const isInLog =
    output === "-" &&
    (exporter === check.exporter?.({ to: "text" } as never) || !exporter.forPeople);
  if (!verdict.passed && !isInLog) {
    for (const line of formatVerdict(verdict).trimEnd().split("\n")) session.tell(line);
  }
  return statusOf(session, verdict);
}

function statusOf(session: Session<CheckFlags>, { passed, rows }: Verdict): ExitStatus {
  if (passed) return 0;
  const { warnOnly } = session.flags;
  const has = (wanted: Check["result"]): boolean => rows.some(({ result }) => result === wanted);
  const undecided = rows.filter(({ result }) => result === "undecided");
  if (undecided.length > 0 && (warnOnly || !has("fail"))) {
    for (const { name, finding } of undecided) session.tell(`cannot be judged: ${name} ${finding}`);
    return UNUSABLE;
  }
  if (!warnOnly) return FAILED;
  const message = has("unmatched")
    ? "--warn-only does not excuse a check that found nothing to measure"
    : "a check failed, which --warn-only lets pass";
  session.warn({ code: "budget", message });
  return has("unmatched") ? FAILED : 0;
}

/** `--save-baseline *.json` would otherwise replace the first capture. */
async function checkReplaceable(path: string): Promise<void> {
  if (path === "-") {
    throw new ProfpipeError("usage", "a baseline is saved to a file, not to standard output");
  }
  const existing = await stat(path).catch(() => undefined);
  if (!existing?.isFile() || existing.size === 0 || path === "/dev/stdout") return;
  let text = "";
  try {
    await read(path, [savedBaseline((found) => (text = found))]).forEach(() => {});
  } catch (error) {
    if (!isProfpipeError(error, "unknown-format")) throw error;
  }
  if (/"baselineVersion"\s*:/.test(text)) return;
  throw new ProfpipeError("usage", "this file is no baseline, and will not be overwritten", {
    source: path,
    hint: "Give --save-baseline a new name, or that of an earlier baseline.",
  });
}
