import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";

/**
 * Tells a signal to our whole process group, as Ctrl-C is, from one to this process alone. The
 * recorded program has had the first kind already, and many take a second Ctrl-C for "quit at
 * once". Node.js does not say who sent a signal, so we keep an idle `cat` and see if it survived.
 */
export class Witness {
  #cat = startCat();
  #latest = Promise.resolve(false);

  /** True if the group got a signal since the last call. */
  sawSignal(): Promise<boolean> {
    // Windows has no signals to one process: the console sends Ctrl-C to all.
    if (process.platform === "win32") return Promise.resolve(true);
    return (this.#latest = this.#latest.then(() => this.#ask()));
  }

  async dismiss(): Promise<void> {
    await this.#latest;
    this.#cat?.process.stdin.end();
  }

  async #ask(): Promise<boolean> {
    const cat = this.#cat;
    if (!cat) return false;
    const echo = new Promise<boolean>((resolve) =>
      cat.process.stdout.once("data", () => resolve(false)),
    );
    cat.process.stdin.write("\n");
    const hasDied = await Promise.race([echo, cat.death]);
    if (hasDied) this.#cat = startCat();
    return hasDied;
  }
}

interface Cat {
  readonly process: ChildProcessByStdio<Writable, Readable, null>;
  readonly death: Promise<true>;
}

/** Where there is no `cat`, every signal is taken to be for us alone. */
function startCat(): Cat | undefined {
  const cat = spawn("cat", { stdio: ["pipe", "pipe", "ignore"] });
  cat.on("error", () => {});
  if (cat.pid === undefined) return undefined;
  cat.stdin.on("error", () => {});
  return { process: cat, death: new Promise((resolve) => cat.once("exit", () => resolve(true))) };
}
