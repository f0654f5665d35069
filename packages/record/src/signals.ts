import { type ChildProcess, spawn } from "node:child_process";

export const SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Catches the signals that end a program, until the result is called. Node.js does not say whether
 * one went to our whole process group, as Ctrl-C does, but then an idle `cat` has died of it.
 */
export function onSignals(
  listener: (signal: NodeJS.Signals, wentToGroup: boolean) => Promise<void>,
): () => void {
  let cat = startCat();
  function onSignal(signal: NodeJS.Signals): void {
    const { wasKilled, stdin } = cat;
    stdin?.end();
    cat = startCat();
    // Windows has no signals to one process: the console sends Ctrl-C to all.
    void wasKilled.then((killed) => listener(signal, killed || process.platform === "win32"));
  }
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return () => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    cat.stdin?.end();
  };
}

function startCat(): { stdin: ChildProcess["stdin"]; wasKilled: Promise<boolean> } {
  const cat = spawn("cat", { stdio: ["pipe", "ignore", "ignore"] }).on("error", () => {});
  return {
    stdin: cat.stdin?.on("error", () => {}),
    wasKilled: new Promise((resolve) => cat.on("close", (_, signal) => resolve(signal !== null))),
  };
}
