// A thread that cannot use the socket tells profpipe so in a file, with a note to a line.
import { appendFileSync } from "node:fs";
import type { Allocated, Settings } from "../preload/protocol.js";
import { textOf } from "./node-args.js";

export interface Note {
  /** What is not recorded, and why. */
  readonly message?: string;
  /** A process that needs no further warning. */
  readonly pid?: number;
  /** A thread that has ended, and all that it allocated. */
  readonly thread?: string;
  readonly allocated?: Allocated | null;
}

export const REASONS = {
  permission:
    "a command is not recorded, because it runs under Node.js's permission model, which forbids that.",
  user: "a command is not recorded, because it runs as another user.",
  removed: "a command is not recorded, because profpipe's own files were removed meanwhile.",
  sampler:
    "a process is not recorded, because its --heap-prof needs V8's one sampler of allocations.",
  deno: "Deno is not recorded, because it is not Node.js.",
  bun: "Bun is not recorded, because it is not Node.js.",
} as const;

export function leaveNote(settings: Settings, message?: string, pid?: number): void {
  appendNote(settings, { message, pid });
}

export function appendNote({ notes }: Settings, note: Note): void {
  try {
    appendFileSync(notes, `${JSON.stringify(note)}\n`);
  } catch {
    // The recording is over, or this process may not write there.
  }
}

export function readNotes({ notes }: Settings): Note[] {
  return (textOf(notes, Infinity).match(/^\{.*\}$/gm) ?? []).map(
    (line) => JSON.parse(line) as Note,
  );
}
