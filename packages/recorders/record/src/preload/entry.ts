// Node.js loads this before a recorded program, in each of its threads. Whatever goes wrong, the
// program has to run, so the rest is loaded only in a runtime that can take it.
/* eslint-disable @typescript-eslint/no-require-imports -- An import cannot be caught. */
import { clockMs, type Settings, VARIABLE } from "./protocol.js";

const OLDEST_NODE = 16;

// Deno would ask the user for leave even to read a variable.
if (!process.versions.deno && !process.versions.bun) load()?.();

/** What it gives keeps this process from running the program, which another is then running. */
function load(): (() => never) | void {
  let settings: Settings | undefined;
  try {
    const sinceMs = clockMs();
    settings = JSON.parse(process.env[VARIABLE] ?? "") as Settings;
    if (parseInt(process.versions.node) < OLDEST_NODE) throw new Error();
    return (require("./main.js") as typeof import("./main.js")).main(settings, sinceMs);
  } catch {
    if (!settings) return;
    const message = `process ${process.pid} is not recorded, because its Node.js ${process.versions.node} is too old, lacks the inspector or was started in a mode that forbids it.`;
    const { leaveNote } = require("../launch/notes.js") as typeof import("../launch/notes.js");
    leaveNote(settings, message, process.pid);
  }
}
