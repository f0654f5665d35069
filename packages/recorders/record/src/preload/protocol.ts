// What the preload, its relay thread and profpipe say to each other. Over the socket it is the
// inspector protocol, one message to a line, with the `Profpipe` methods below added.
import type { Socket } from "node:net";

/** The variable whose value is the JSON of {@link Settings}. */
export const VARIABLE = "PROFPIPE_RECORD";

/** What NODE_OPTIONS is to be once Node.js has read it, where children must not get all of it. */
export const OPTIONS_FOR_CHILDREN = "PROFPIPE_NODE_OPTIONS";

export interface Settings {
  readonly socket: string;
  /** The paths of the preload, and of the file for notes on what is not recorded. */
  readonly preload: string;
  readonly notes: string;
  readonly mode: string;
  /** True if V8 is to note where each object is allocated. */
  readonly sites?: boolean;
}

/** The main thread waits after each of these, for {@link RESUME} or for the socket to close. */
export interface Requests {
  "Profpipe.start": {
    pid: number;
    script: string | undefined;
    execArgv: string[];
    hasInspector: boolean;
    /** When the preload began, by {@link clockMs}. */
    sinceMs: number;
  };
  /** It has started a worker. */
  "Profpipe.worker": { threadId: number };
  /** It is about to stop a worker, which can then no longer read its meter. */
  "Profpipe.terminate": { threadId: number };
  /** It is about to signal a process, or a group if `pid` is not positive. */
  "Profpipe.kill": { pid: number };
  "Profpipe.exit": Record<string, never>;
}

export const RESUME = "Profpipe.resume";
/** Has the relay connect to the main thread's inspector. */
export const CONNECT = "Profpipe.connect";

/** The key of a global symbol, which profpipe sets in a worker when it has begun to record it. */
export const STARTED = "profpipe.started";

/** The key of the global symbol under which a thread keeps the meter of its allocations. */
export const METER = "profpipe.meter";

/** The key of the global symbol under which a thread keeps its {@link Load}s. */
export const LOADS = "profpipe.loads";

/** When, by {@link clockMs}, a thread turned to a CommonJS module, and that module's path. */
export type Load = readonly [ms: number, path: string];

/** Bytes in and outside the JavaScript heap. */
export interface Allocated {
  readonly heap: number;
  readonly external: number;
  /** For a main thread: the most by which its process's resident memory was seen to have grown. */
  readonly resident?: number;
}

/** What Linux calls the relay's thread. */
export const RELAY_THREAD = "profpipe-relay";

export function threadKey(pid: number, threadId: number): string {
  return `${pid}:${threadId}`;
}

/** The machine's monotonic clock, which all processes share, and on Linux V8's samples too. */
export function clockMs(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

/** The values of the word on which the main thread waits. */
export const State = { running: 0, waiting: 1, closed: 2 } as const;

/** Not `readline`, which also splits at U+2028, and JSON leaves that as it is. */
export function onLines(socket: Socket, listener: (line: string) => void): void {
  let rest = "";
  socket.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    for (const line of lines) listener(line);
  });
}
