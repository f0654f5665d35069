import { checkMemory, type Labels } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

/** Some writers give a name in place of a number. */
export type Id = number | string;

export interface Thread {
  readonly pid: Id;
  readonly tid: Id;
  name?: string;
}

/** What wrote a trace. */
export type Writer = "browser" | "node" | "other";

/** The threads of a trace. Their names may come at its very end. */
export class Threads {
  readonly processNames: Map<Id, string> = new Map();
  readonly #threads = new Map<Id, Map<Id, Thread>>();

  /** Going by the names of main threads. */
  get writer(): Writer {
    const names = [...this.#threads.values()].flatMap((threads) =>
      [...threads.values()].map(({ name = "" }) => name),
    );
    if (names.some((name) => /^Cr[A-Z]\w+Main$/.test(name))) return "browser";
    return names.includes("JavaScriptMainThread") ? "node" : "other";
  }

  at(pid: Id, tid: Id): Thread {
    const known = this.#threads.get(pid)?.get(tid);
    if (known) return known;
    checkMemory();
    const thread = { pid, tid };
    cached(this.#threads, pid, () => new Map<Id, Thread>()).set(tid, thread);
    return thread;
  }

  /** Names stay the same from run to run, unlike ids, so namesakes are counted: `Renderer#2`. */
  labelsOf(threads: Iterable<Thread>): Map<Thread, Labels> {
    const uses = new Map<string, number>();
    function unique(scope: string, name: string | undefined, id: Id): Id {
      if (!name) return id;
      const use = (uses.get(`${scope} ${name}`) ?? 0) + 1;
      uses.set(`${scope} ${name}`, use);
      return use === 1 ? name : `${name}#${use}`;
    }
    const processes = new Map<Id, Id>();
    const sorted = [...new Set(threads)].sort((a, b) => +a.pid - +b.pid || +a.tid - +b.tid || 0);
    return new Map(
      sorted.map((each) => {
        const { pid, tid, name } = each;
        const process = cached(processes, pid, () => unique("", this.processNames.get(pid), pid));
        return [each, { process, pid, thread: unique(`${pid}:`, name, tid) }];
      }),
    );
  }
}
