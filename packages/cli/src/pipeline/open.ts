import {
  type Capture,
  type Data,
  type Origin,
  ProfpipeError,
  read,
  type Reading,
  sectionName,
} from "@profpipe/core";
import { concatWith, defer, EMPTY, filter } from "rxjs";
import { optionValuesOf } from "../flags/plugin-flags.js";
import { identify } from "../identify.js";
import type { Session } from "../session.js";

/** Bytes whose source has been opened already. */
export interface NamedData {
  readonly name: string;
  readonly data: Data;
}

/** The events of these files, one after the other, as the input flags say. */
export function open(session: Session, files: readonly (string | NamedData)[]): Reading {
  const { flags, plugins, inputs } = session;
  const options = optionValuesOf(flags);
  for (const file of files) claimInput(session, typeof file === "string" ? file : file.name);
  for (const [name, spec] of plugins.importers.flatMap((each) =>
    Object.entries(each.options ?? {}),
  )) {
    if (spec.type === "file" && options[name]) inputs.push(String(options[name]));
  }

  const reading = read(files, plugins.importers, {
    format: flags.format,
    partial: flags.partial,
    limits: flags.raise,
    options,
    identify,
    onWarning: session.warn,
    onProgress: session.showProgress,
  });
  return flags.section === undefined ? reading : pickSection(reading, flags.section);
}

/** The path by which a file that was redirected to standard input can be recognised. */
const STANDARD_INPUT = "/dev/stdin";

/** Notes that a file is read, so that no output replaces it. */
export function claimInput({ inputs }: Session, file: string): void {
  const path = file === "-" ? STANDARD_INPUT : file;
  if (path === STANDARD_INPUT && inputs.includes(path)) {
    throw new ProfpipeError("usage", "standard input can be read only once");
  }
  inputs.push(path);
}

/** @param wanted - A section's name, or its place in its file, from 1. */
function pickSection(reading: Reading, wanted: string): Reading {
  const verdicts = new WeakMap<Origin, boolean>();
  function isWanted(origin: Origin): boolean {
    let verdict = verdicts.get(origin);
    if (verdict === undefined) {
      const siblings = reading.captures.filter((each) => each.origin.source === origin.source);
      verdict = sectionName(origin) === wanted || siblings[Number(wanted) - 1]?.origin === origin;
      verdicts.set(origin, verdict);
    }
    return verdict;
  }
  const captures = (): Capture[] => reading.captures.filter(({ origin }) => isWanted(origin));

  function checkFound(): typeof EMPTY {
    const found = new Set(captures().map(({ origin }) => origin.source));
    const lacking = reading.captures.find(({ origin }) => !found.has(origin.source))?.origin.source;
    if (lacking === undefined) return EMPTY;
    const names = reading.captures
      .filter(({ origin }) => origin.source === lacking)
      .map(({ origin }, i) => `${sectionName(origin)} (${i + 1})`);
    throw new ProfpipeError("usage", `there is no section "${wanted}"`, {
      source: lacking,
      hint: `Choose by name or number from: ${names.join(", ")}.`,
    });
  }

  const events = reading.pipe(
    filter(({ origin }) => isWanted(origin)),
    concatWith(defer(checkFound)),
  );
  return Object.defineProperty(events, "captures", { get: captures }) as Reading;
}
