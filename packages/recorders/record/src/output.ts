import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ProfpipeError } from "@profpipe/core";
import { type Adapter, checkSupport } from "./adapter.js";
import { prepareCaptureFile } from "./capture-file.js";
import { listDumps, prepareDumpFolder } from "./dump-folder.js";
import {
  type CaptureOptions,
  checkRanges,
  EARLY_DUMPS_MS,
  type Recorded,
  type Recording,
} from "./options.js";
import { Periods } from "./periods.js";
import { type Scratch, withScratch } from "./scratch.js";

/**
 * Checks now, not after a long run, that the options fit and the output can be written. Then `run`
 * writes to a temporary folder, so that neither an older file nor the program can be in the way.
 */
export async function withOutput<Result extends Pick<Recorded, "warnings">>(
  adapter: Adapter,
  command: readonly string[],
  options: CaptureOptions,
  run: (recording: Recording) => Promise<Result>,
): Promise<Result & Recorded> {
  const { mode = "cpu", onPeriod, everyMs = onPeriod ? 60_000 : 30_000 } = options;
  checkRanges(options);
  const usual = checkSupport(adapter, options);
  options.signal?.throwIfAborted();
  function runTo(target: string, folders: Scratch, periods?: Periods): Promise<Result> {
    options.onStart?.();
    const earlyMs = options.everyMs === undefined ? EARLY_DUMPS_MS : [];
    return run({ ...options, ...folders, mode, everyMs, earlyMs, target, periods });
  }

  if (mode === "heap") {
    const { path, removeIfUnused } = await prepareDumpFolder(options.output, usual);
    const target = resolve(path);
    const result = await withScratch(target, (folders) => runTo(target, folders)).finally(
      removeIfUnused,
    );
    // The program may have removed the current folder too.
    const output = existsSync(path) ? path : target;
    const dumps = await listDumps(output);
    return { ...result, dumps, output: dumps.length > 0 ? output : undefined };
  }

  if (onPeriod) {
    return withScratch(undefined, async (folders) => {
      const periods = new Periods(folders.scratch, everyMs, onPeriod);
      const last = join(folders.scratch, "capture");
      const result = await runTo(last, folders, periods).finally(() => periods.stop());
      await periods.finish(last, result.warnings);
      return { ...result, dumps: [], output: undefined };
    });
  }

  const { output = usual } = options;
  refuseOwnFile(output, command);
  const file = await prepareCaptureFile(output);
  return withScratch(undefined, async (folders) => {
    const draft = join(folders.scratch, "capture");
    const result = await runTo(draft, folders);
    const isWritten = existsSync(draft) && statSync(draft).size > 0;
    const { output, warnings } = await file.save(isWritten ? draft : undefined);
    return { ...result, dumps: [], output, warnings: [...result.warnings, ...warnings] };
  });
}

function refuseOwnFile(path: string, command: readonly string[]): void {
  const isSame = (word: string): boolean =>
    existsSync(word) && realpathSync(word) === realpathSync(path);
  if (!existsSync(path) || !command.some(isSame)) return;
  throw new ProfpipeError("usage", "the capture would replace a file of the command", {
    source: path,
    hint: (spell) => `Name another with ${spell("output")}.`,
  });
}
