import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Warning } from "@profpipe/core";
import { notRecorded } from "../adapter.js";
import { readNotes } from "../launch/notes.js";
import {
  clockMs,
  CONNECT,
  onLines,
  type Requests,
  RESUME,
  type Settings,
  VARIABLE,
} from "../preload/protocol.js";
import { until } from "../until.js";
import type { Outcome } from "./counter.js";
import { type Collector, RecordedProcess, scriptName } from "./process.js";
import { Session } from "./session.js";
import { Stopwatch } from "./stopwatch.js";
import type { Occasion } from "./thread.js";
import { Unrecorded } from "./unrecorded.js";

/** How long those that a command leaves behind get to end, as a child does that has lost its parent. */
const LINGER_MS = 1000;

/** The Node.js processes of one command. */
export class Family {
  readonly #collector: Collector;
  #sessions: Session[] = [];
  #processes: RecordedProcess[] = [];
  readonly #names = new Map<string, number>();
  readonly #warnings: Warning[] = [];

  readonly #stopwatch = new Stopwatch();
  readonly #unrecorded: Unrecorded;

  /** @param root - The command's first process, which has just been started. */
  constructor(collector: Collector, root: number) {
    this.#collector = collector;
    this.#unrecorded = new Unrecorded(root);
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
    answer("Profpipe.start", async ({ pid, script, execArgv, hasInspector, sinceMs }) => {
      this.#unrecorded.except(pid, hasInspector);
      if (!hasInspector) {
        const message = `process ${pid} is not recorded, because it has no inspector. That is usual for the runner of \`node --test\`, which runs no tests itself.`;
        this.#warnings.push(notRecorded(message, false));
        this.#release(pid, sinceMs);
        return session.close();
      }
      session.tell(CONNECT);
      const name = this.#uniqueName(scriptName(script, execArgv));
      own = new RecordedProcess(session, pid, name, this.#collector);
      this.#processes.push(own);
      await own.start(true);
      this.#release(pid, sinceMs);
    });
    answer("Profpipe.worker", ({ threadId }) => own?.workerStarted(threadId));
    answer("Profpipe.terminate", ({ threadId }) => own?.saveWorker(threadId));
    answer("Profpipe.kill", ({ pid }) => this.save("signal", pid));
    answer("Profpipe.exit", async () => {
      const sinceMs = clockMs();
      await own?.save("last");
      if (own) this.#unrecorded.tree.onExit(own.pid);
      if (own) this.#release(own.pid, sinceMs);
      // Node.js complains of a session that is still open when it exits.
      session.close();
    });
  }

  /** Saves one process or, without a positive id, all. */
  async save(occasion: Occasion, pid = 0): Promise<void> {
    const due = this.#running().filter((each) => pid <= 0 || each.pid === pid);
    const saved = Promise.all(due.map((each) => each.save(occasion)));
    await Promise.race([saved, sleep(this.#collector.patienceMs, null, { ref: false })]);
    this.#unrecorded.tree.look();
  }

  /** What is known so far, while the command runs on. */
  async endPeriod(settings: Settings): Promise<Outcome & { warnings: Warning[] }> {
    const { elapsedMs } = this.#stopwatch;
    await this.save("period");
    const lost = this.#processes.flatMap((each) => each.warnings(true));
    this.#processes = this.#running();
    this.#sessions = this.#sessions.filter(({ isClosed }, i) => i === 0 || !isClosed);
    const notes = readNotes(settings);
    const { warnings, cpuMs } = this.#unrecorded.soFar(notes);
    const otherProgramsMs = lost.length === 0 ? cpuMs : undefined;
    const gaps = warnings.filter(({ code }) => code === "unrecordable");
    return {
      warnings: [...this.#warnings.splice(0), ...lost, ...gaps],
      elapsedMs,
      otherProgramsMs,
      notes,
    };
  }

  async finish(settings: Settings): Promise<Outcome & { warnings: Warning[] }> {
    const { elapsedMs } = this.#stopwatch;
    this.#unrecorded.findOrphans(VARIABLE, JSON.stringify(settings));
    const survivors = await this.#survivors();
    await this.save("last");
    for (const session of this.#sessions) session.close();
    const notes = readNotes(settings);
    this.#unrecorded.stop();
    const unrecorded = this.#unrecorded.soFar(notes);
    const lost = this.#processes.flatMap((each) => each.warnings());
    const outlived = survivors.map((who) =>
      notRecorded(`${who} outlived the command, and what it does from then on is missing.`),
    );
    return {
      warnings: [...this.#warnings, ...lost, ...outlived, ...unrecorded.warnings],
      elapsedMs,
      // The last moments of a thread that was lost would pass for another program's.
      otherProgramsMs: lost.length === 0 ? unrecorded.cpuMs : undefined,
      notes,
    };
  }

  /** Those that run Node.js or are at work, a moment after the command has ended. */
  async #survivors(): Promise<string[]> {
    const find = (): string[] => [
      ...this.#running().map(({ name, pid }) => `${name} (process ${pid})`),
      ...this.#unrecorded.working().map(({ program, pid }) => `${program} (process ${pid})`),
    ];
    let survivors: string[] = [];
    await until(() => (survivors = find()).length === 0, LINGER_MS);
    return survivors;
  }

  #running(): RecordedProcess[] {
    return this.#processes.filter(({ session }) => !session.isClosed);
  }

  #release(pid: number, sinceMs: number): void {
    this.#stopwatch.release(
      pid,
      sinceMs,
      this.#running().map((each) => each.pid),
    );
  }

  #uniqueName(name: string): string {
    const count = (this.#names.get(name) ?? 0) + 1;
    this.#names.set(name, count);
    return count === 1 ? name : `${name} #${count}`;
  }
}
