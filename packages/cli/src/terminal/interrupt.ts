import { type Exporter, type Report, write, type WriteOptions } from "@profpipe/core";

export const SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Writes a file. On a signal it removes the draft, then dies by that signal. A handler cannot run
 * during a computation, so there is none until the first chunk, before which there is no draft.
 */
export async function writeInterruptibly(
  report: Report,
  exporter: Exporter,
  path: string,
  options: WriteOptions,
): Promise<void> {
  const abort = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => abort.abort(name);
  const watched = Object.create(exporter) as Exporter;
  watched.export = async function* (...args) {
    let isFirst = true;
    for await (const chunk of exporter.export(...args)) {
      if (isFirst) for (const name of SIGNALS) process.on(name, onSignal);
      isFirst = false;
      yield chunk;
    }
  };
  try {
    await write(report, watched, path, { ...options, signal: abort.signal });
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
    if (abort.signal.aborted) process.kill(process.pid, abort.signal.reason as NodeJS.Signals);
  }
}
