import { assertImporter, type Importer, type OptionValues, type InputSource } from "@profpipe/core";
import { checkShape, type Finding, Findings } from "./failures.js";
import { checkChunks, checkGzip } from "./importer/chunks.js";
import { compareWith } from "./importer/compare.js";
import { checkRecognises, checkRejects } from "./importer/detection.js";
import { checkEvents, checkReuse } from "./importer/events.js";
import { checkCancellation, checkClosing } from "./importer/lifetime.js";
import { run, type Trial } from "./importer/run.js";
import { loadSample } from "./importer/sample-file.js";
import { checkTruncation } from "./importer/truncation.js";
import { DEFAULT_TIMEOUT } from "./wait.js";

/** The options of {@link checkImporter}. */
export interface ImporterCheckOptions {
  /**
   * True for a format with no end mark or stated total, where a file that is cut short can still be
   * valid. The importer then need not notice every cut.
   */
  readonly openEnded?: boolean;
  /** Files of other formats, which the importer must not claim. */
  readonly others?: readonly InputSource[];
  /** Values for the options that the importer declares. */
  readonly options?: OptionValues;
  /** The milliseconds after which one read counts as a hang. The default is 20,000. */
  readonly timeout?: number;
}

/**
 * Checks an importer against small, valid sample files: detection, well-formed events, reuse, every
 * way of cutting chunks, gzip, truncation, cancellation and closing. It rejects with a
 * {@link ConformanceError}, so it works under any test runner.
 *
 * @example
 * ```ts
 * test("conforms", () => checkImporter(massif(), ["fixtures/words.massif"]));
 * ```
 */
export async function checkImporter(
  importer: Importer,
  samples: readonly InputSource[],
  { openEnded = false, others = [], options, timeout = DEFAULT_TIMEOUT }: ImporterCheckOptions = {},
): Promise<void> {
  const findings = new Findings();
  await findings.run("shape", () => checkShape(() => assertImporter(importer)));
  findings.throwIfAny("The importer");
  const subject = `The importer "${importer.name}"`;

  const strangers = await Promise.all(others.map(loadSample));
  await findings.run("detection", () => checkRejects(importer, strangers));
  let events = 0;
  for (const sample of samples) {
    const trial: Trial = { importer, options, timeout, ...(await loadSample(sample)) };
    await findings.run("detection", () => checkRecognises(trial));
    // The other checks compare with a plain read, so they mean nothing unless that is sound.
    const isSound =
      (await findings.run("closing", () => checkClosing(trial))) &&
      (await findings.run("events", () => checkEvents(trial)));
    if (!isSound) findings.throwIfAny(subject);

    const outcome = await run(trial);
    const compare = compareWith(outcome);
    events += outcome.events.length;
    if (!(await findings.run("reuse", () => checkReuse(trial, compare)))) continue;
    await findings.run("chunks", () => checkChunks(trial, compare));
    await findings.run("gzip", () => checkGzip(trial, compare));
    await findings.run("truncation", () => checkTruncation(trial, { outcome, compare }, openEnded));
    await findings.run("cancellation", () => checkCancellation(trial));
  }
  await findings.run("events", () => (events > 0 ? undefined : nothingRead(samples.length)));
  findings.throwIfAny(subject);
}

function nothingRead(samples: number): Finding {
  return {
    did: `Read ${samples} sample file${samples === 1 ? "" : "s"}.`,
    expected: "at least one event, without which the checks show nothing",
    got: "none",
    fix: "Give the kit a file with data in it, and emit events on what out.begin() returns.",
  };
}
