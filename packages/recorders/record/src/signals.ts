import { type ChildProcess, spawn } from "node:child_process";

/** The signals that end a process and that it can catch, but for those of crashes and profilers. */
export const SIGNALS: readonly `SIG${string}`[] = [
  "SIGINT",
  "SIGTERM",
  "SIGHUP",
  "SIGQUIT",
  "SIGUSR2",
  "SIGALRM",
  "SIGVTALRM",
  "SIGXCPU",
  "SIGIO",
  "SIGPWR",
];

export interface Forwarding {
  /** Waits until the listener knows of the signals so far. The program may have died of one first. */
  flush(): Promise<void>;
  stop(): void;
}

/**
 * Catches the signals that end a program, until `stop` is called. Node.js does not say whether
 * one went to our whole process group, as Ctrl-C does, but then an idle `cat` has died of it.
 */
export function onSignals(
  listener: (signal: NodeJS.Signals, wentToGroup: boolean) => Promise<void>,
): Forwarding {
  let cat = startCat();
  let told: Promise<void> = Promise.resolve();
  function onSignal(signal: NodeJS.Signals): void {
    const { wasKilled, stdin } = cat;
    stdin?.end();
    cat = startCat();
    // Windows has no signals to one process: the console sends Ctrl-C to all.
    told = wasKilled.then(
      (killed) => void listener(signal, killed || process.platform === "win32"),
    );
  }
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return {
    async flush() {
      // Two turns of the event loop, so that it has looked for signals in between.
      for (let turn = 0; turn < 2; turn++) await new Promise((resolve) => setImmediate(resolve));
      await told;
    },
    stop() {
      for (const signal of SIGNALS) process.off(signal, onSignal);
      cat.stdin?.end();
    },
  };
}

function startCat(): { stdin: ChildProcess["stdin"]; wasKilled: Promise<boolean> } {
  const cat = spawn("sh", ["-c", "ulimit -c 0; exec cat"], { stdio: ["pipe", "ignore", "ignore"] });
  cat.on("error", () => {});
  return {
    stdin: cat.stdin?.on("error", () => {}),
    wasKilled: new Promise((resolve) => cat.on("close", (_, signal) => resolve(signal !== null))),
  };
}
