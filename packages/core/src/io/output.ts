import { failAt } from "./system-error.js";

/** What `write` needs of a Node.js stream, such as `process.stdout`. It is left open. */
export interface ByteSink {
  write(chunk: Uint8Array, done: (error?: Error | null) => void): unknown;
  on?(event: "error", listener: (error: Error) => void): unknown;
  off?(event: "error", listener: (error: Error) => void): unknown;
}

/** A path, a `file:` URL, or a stream. */
export type Destination = string | URL | ByteSink;

/** An output under way. Nothing of a file shows before `commit`, and `discard` leaves no trace. */
export interface PendingOutput {
  write(chunk: Uint8Array): Promise<void>;
  /** Makes sure that everything was stored, which is where a full disk may first show. */
  flush(): Promise<void>;
  commit(): Promise<void>;
  discard(): Promise<void>;
}

/** A file that is to take another's place. Until `commit`, an older file there is left alone. */
export interface Draft {
  /** Where to write. It is absolute, and the file is there, empty. */
  readonly path: string;
  /** Moves it into place in one step, with the owner and permissions of the older file. */
  commit(): Promise<void>;
  discard(): Promise<void>;
}

export function openStream(stream: ByteSink): PendingOutput {
  // A failure reaches the callback of `write`; unheard, its event would also end the process.
  const ignore = (): void => {};
  stream.on?.("error", ignore);
  let failed = false;
  const release = (): Promise<void> => {
    if (!failed) stream.off?.("error", ignore);
    return Promise.resolve();
  };
  return {
    write: (chunk) =>
      new Promise((done, fail) => {
        stream.write(chunk, (error) => {
          failed ||= Boolean(error);
          if (error) fail(error);
          else done();
        });
      }),
    flush: async () => {},
    commit: release,
    discard: release,
  };
}

export function withClearErrors(name: string, output: PendingOutput): PendingOutput {
  const fail = failAt(name);
  return {
    write: (chunk) => output.write(chunk).catch(fail),
    flush: () => output.flush().catch(fail),
    commit: () => output.commit().catch(fail),
    discard: () => output.discard().catch(() => undefined),
  };
}
