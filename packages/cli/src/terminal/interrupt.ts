const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs work that has something to clean up when a signal comes, then dies by that signal. At all
 * other times no handler is installed, so that Ctrl-C ends even a long computation at once.
 */
export async function interruptibly(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const abort = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => abort.abort(name);
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    await work(abort.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
    if (abort.signal.aborted) process.kill(process.pid, abort.signal.reason as NodeJS.Signals);
  }
}
