import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import {
  type Importer,
  isProfpipeError,
  ProfpipeError,
  read,
  type InputSource,
} from "@profpipe/core";
import { type Baseline, parseBaseline } from "@profpipe/reducer-budget";
import { isAddress, STORES } from "../plugins/stores.js";
import { filesIn } from "./report.js";

/** What `--baseline` names: a saved baseline, or else captures that are still to be read. */
type Earlier = { readonly saved?: Baseline; readonly captures?: readonly InputSource[] };

const VERSION_KEY = /"baselineVersion"\s*:/;
/** A tool may have reordered the keys, and put a long list of sections first. */
const OTHER_FIRST_KEY = /^\s*\{\s*"(?:metric|unit|by|conditions|sections)"\s*:/;

export async function openBaseline(path: string): Promise<Earlier> {
  if (isAddress(path, STORES)) return { captures: [path] };
  const name = path === "-" ? "(standard input)" : path;
  const found = path === "-" ? undefined : await stat(path).catch(() => undefined);
  if (found?.isDirectory()) return { captures: filesIn(path) };
  const isPipe = path === "-" || found?.isFile() === false;
  const [probe, capture] = isPipe ? twice(path, name) : [path, path];
  const saved = await baselineText(probe);
  return saved === undefined ? { captures: [capture] } : { saved: parseBaseline(saved, name) };
}

/** A pipe can be read only once, so the bytes that it takes to tell are kept for a second reader. */
function twice(path: string, name: string): InputSource[] {
  const stream = ReadableStream.from<Uint8Array>(
    path === "-" ? process.stdin : createReadStream(path),
  );
  return stream.tee().map((data) => ({ name, data }));
}

/** `--save-baseline *.json` would otherwise replace the first capture. */
export async function checkReplaceable(path: string): Promise<void> {
  if (path === "-") {
    throw new ProfpipeError("usage", "a baseline is saved to a file, not to standard output");
  }
  const existing = await stat(path).catch(() => undefined);
  if (!existing?.isFile() || existing.size === 0 || path === "/dev/stdout") return;
  if (VERSION_KEY.test((await baselineText(path)) ?? "")) return;
  throw new ProfpipeError("usage", "this file is no baseline, and will not be overwritten", {
    source: path,
    hint: "Give --save-baseline a new name, or that of an earlier baseline.",
  });
}

/** The text of what begins like a baseline, unzipped and decoded as any input is. */
async function baselineText(source: InputSource): Promise<string | undefined> {
  let found: string | undefined;
  const importer: Importer = {
    apiVersion: 1,
    name: "baseline",
    detect: (head) => VERSION_KEY.test(head.text) || OTHER_FIRST_KEY.test(head.text),
    read: async (input) => void (found = await text(input.chunks())),
  };
  try {
    await read(source, [importer]).forEach(() => {});
  } catch (error) {
    if (!isProfpipeError(error, "unknown-format")) throw error;
  }
  return found;
}
