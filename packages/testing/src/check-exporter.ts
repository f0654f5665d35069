import {
  assertExporter,
  type Exporter,
  type OptionValues,
  type Report,
  write,
} from "@profpipe/core";
import { checkShape, describeError, type Finding, Findings, isRefusal } from "./failures.js";
import { type Case, casesOf } from "./pipeline/made-up-reports.js";
import { walkReport } from "./pipeline/reports.js";
import { DEFAULT_TIMEOUT, HUNG, within } from "./wait.js";

/** The options of {@link checkExporter}. */
export interface ExporterCheckOptions {
  /** For an exporter of one reducer's reports: these are used in place of the made-up ones. They are frozen. */
  readonly reports?: readonly Report[];
  /** Values for the options that the exporter declares. */
  readonly options?: OptionValues;
}

/** The output with each byte as a character, or what came instead. */
type Result = { output: string } | { fault: string; error?: unknown };

const FIXES: Record<Case["check"], string> = {
  output:
    "Yield new Uint8Arrays, as encodeText() does; set `binary` unless they are UTF-8; and copy a list before sorting it, because other exporters get the same report.",
  empty: "Do not count on a first row or entry.",
  names: "Key by a user's text in a Map, never in a plain object.",
  depth: "Walk with a loop, framesOf() or perPrefix(), never by recursion.",
  signs: "If the format cannot hold this, throw a ProfpipeError that says so.",
};

/**
 * Checks an exporter on made-up reports of each kind that it accepts: ordinary, empty, deep, with
 * odd names and with negative values. It rejects with a {@link ConformanceError}.
 *
 * @example
 * ```ts
 * test("conforms", () => checkExporter(folded()));
 * ```
 */
export async function checkExporter(
  exporter: Exporter,
  { reports, options }: ExporterCheckOptions = {},
): Promise<void> {
  const findings = new Findings();
  await findings.run("shape", () => checkShape(() => assertExporter(exporter)));
  findings.throwIfAny("The exporter");

  const given = reports?.map((report, i): Case => ({
    check: "output",
    what: `report ${i + 1}`,
    report,
  }));
  const cases = given ?? (await Promise.all(exporter.accepts.map(casesOf))).flat();
  for (const each of cases) {
    walkReport(each.report, Object.freeze);
    const attempt = (): Promise<Result> => resultOf(exporter, each.report, options);
    const result = await attempt();
    const passed = await findings.run(each.check, () => checkResult(each, result));
    if (each.check !== "output") continue;
    if (!passed) break;
    await findings.run("reuse", async () => checkReuse(each, result, await attempt()));
  }
  findings.throwIfAny(`The exporter "${exporter.name}"`);
}

async function resultOf(
  exporter: Exporter,
  report: Report,
  options: OptionValues | undefined,
): Promise<Result> {
  const chunks: { given: unknown; copy: string }[] = [];
  const textOf = (chunk: unknown): string =>
    ArrayBuffer.isView(chunk) ? new TextDecoder("latin1").decode(chunk as Uint8Array) : "";
  const sink = {
    write(given: unknown, done: () => void): void {
      chunks.push({ given, copy: textOf(given) });
      done();
    },
  };
  try {
    const end = await within(DEFAULT_TIMEOUT, write(report, exporter, sink, { options }));
    if (end === HUNG) return { fault: "no end" };
  } catch (error) {
    return { fault: describeError(error), error };
  }

  const stray = chunks.find(({ given }) => !ArrayBuffer.isView(given));
  if (stray) return { fault: `a chunk of the type ${typeof stray.given}` };
  if (chunks.some(({ given, copy }) => textOf(given) !== copy)) {
    return { fault: "a chunk that changed after it was yielded" };
  }
  if (!exporter.binary && !isUtf8(chunks.map(({ given }) => given as Uint8Array))) {
    return { fault: "bytes that are not UTF-8" };
  }
  return { output: chunks.map(({ copy }) => copy).join("") };
}

function isUtf8(chunks: readonly Uint8Array[]): boolean {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for (const chunk of chunks) decoder.decode(chunk, { stream: true });
    decoder.decode();
    return true;
  } catch {
    return false;
  }
}

function checkResult({ check, what }: Case, result: Result): Finding {
  const did = `Exported ${what}, frozen.`;
  const fix = FIXES[check];
  if (check === "output") {
    const got = "fault" in result ? result.fault : result.output === "" ? "nothing" : undefined;
    return got === undefined ? undefined : { did, expected: "chunks of bytes", got, fix };
  }
  if ("output" in result || isRefusal(result.error)) return undefined;
  return { did, expected: "bytes, or a ProfpipeError that explains", got: result.fault, fix };
}

function checkReuse({ what }: Case, first: Result, second: Result): Finding {
  if ("output" in first && "output" in second && first.output === second.output) return undefined;
  return {
    did: `Exported ${what} twice.`,
    expected: "the same bytes, so that outputs can be compared and cached",
    got: "fault" in second ? second.fault : "other bytes",
    fix: "Keep all state inside export(), and leave out the time of day and random ids.",
  };
}
