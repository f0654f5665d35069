import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Warning } from "@profpipe/core";
import { notRecorded } from "../adapter.js";
import type { Note } from "../launch/notes.js";
import { CONNECT, onLines, type Requests, RESUME } from "../preload/protocol.js";
import { type Collector, RecordedProcess, scriptName } from "./process.js";
import { Session } from "./session.js";
import type { Occasion } from "./thread.js";
import { Unrecorded } from "./unrecorded.js";

/** The Node.js processes of one command. */
export class Family {
  readonly unrecorded: Unrecorded = new Unrecorded();
  readonly #collector: Collector;
  readonly #sessions: Session[] = [];
  readonly #processes: RecordedProcess[] = [];
  readonly #names = new Map<string, number>();
  readonly #warnings: Warning[] = [];

  constructor(collector: Collector) {
    this.#collector = collector;
  }

  get isEmpty(): boolean {
    return this.#sessions.length === 0;
  }

  accept(socket: Socket): void {
    const session = new Session((text) => socket.write(`${text}\n`));
    this.#sessions.push(session);
    onLines(socket, (line) => session.receive(line));
    socket.on("error", () => {}).on("close", () => session.close());
    session.on("close", () => socket.destroy());

    let own: RecordedProcess | undefined;
    function answer<M extends keyof Requests>(
      method: M,
      act: (params: Requests[M]) => unknown,
    ): void {
      session.on(method, (params: Requests[M]) => {
        Promise.resolve(act(params)).then(
          () => session.tell(RESUME),
          () => session.close(),
        );
      });
    }
    answer("Profpipe.start", async ({ pid, script, execArgv, hasInspector }) => {
      this.unrecorded.except(pid);
      if (!hasInspector) {
        const message = `process ${pid} is not recorded, because it has no inspector. That is usual for the runner of \`node --test\`, which runs no tests itself.`;
        this.#warnings.push(notRecorded(message, false));
        return session.close();
      }
      session.tell(CONNECT);
      const name = this.#uniqueName(scriptName(script, execArgv));
      own = new RecordedProcess(session, pid, name, this.#collector);
      this.#processes.push(own);
      await own.start(true);
    });
    answer("Profpipe.worker", ({ threadId }) => own?.workerStarted(threadId));
    answer("Profpipe.kill", ({ pid }) => this.save("signal", pid));
    // Node.js complains of a session that is still open when it exits.
    answer("Profpipe.exit", async () => (await own?.save("last"), session.close()));
  }

  /** Saves one process or, without a positive id, all. */
  async save(occasion: Occasion, pid = 0): Promise<void> {
    const due = this.#processes.filter(
      (each) => !each.session.isClosed && (pid <= 0 || each.pid === pid),
    );
    const saved = Promise.all(due.map((each) => each.save(occasion)));
    await Promise.race([saved, sleep(this.#collector.patienceMs, null, { ref: false })]);
  }

  async finish(wasInterrupted: boolean, notes: readonly Note[]): Promise<Warning[]> {
    const unrecorded = this.unrecorded.stop(notes);
    await this.save("last");
    const survivors = this.#processes.filter(({ session }) => !session.isClosed);
    for (const session of this.#sessions) session.close();
    return [
      ...this.#warnings,
      ...this.#processes.flatMap((each) => each.warnings(wasInterrupted)),
      ...survivors.map(({ name, pid }) =>
        notRecorded(
          `${name} (process ${pid}) outlived the command, and is recorded until then.`,
          false,
        ),
      ),
      ...unrecorded,
    ];
  }

  #uniqueName(name: string): string {
    const count = (this.#names.get(name) ?? 0) + 1;
    this.#names.set(name, count);
    return count === 1 ? name : `${name} #${count}`;
  }
}
