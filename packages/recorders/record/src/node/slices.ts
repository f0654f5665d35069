// Adds V8's slices to a thread's samples, without what the thread did for us.
import { framesOf, isIdle, type Output, perStack, type Stack } from "@profpipe/core";
import {
  type CpuProfile,
  decodeCpuProfile,
  decodeHeapProfile,
  type HeapProfile,
  waitsForAnother,
} from "@profpipe/importer-v8";
import type { ThreadSamples } from "./samples.js";
import { CALLER, EVALUATED, type Span } from "./session.js";
import type { WaitSites } from "./wait-sites.js";

const PASSES_THROUGH = /^profpipe(Emit|Spawn|SpawnSync|Write)$/;
/** A reader tells from its depth that V8 has cut a stack, so one this deep keeps all its frames. */
const DEEP = 120;

const isOurs = perStack((stack) =>
  framesOf(stack).some(
    ({ func: { name, file } }) =>
      name === CALLER ||
      file === EVALUATED ||
      (/record-(preload|waits)\.cjs$/.test(file) && !PASSES_THROUGH.test(name)),
  ),
);

/** With `waits`, it is for us that Node.js runs its hooks. */
const isInHook = perStack((stack) =>
  /^node:internal\/(async|promise)_hooks$/.test(stack?.frame.func.file ?? ""),
);

const isProgram = perStack((stack) =>
  framesOf(stack).some(({ func }) => func.name !== "" && /^(?!node:|profpipe:)./.test(func.file)),
);

export class Slices {
  readonly #out: Output;
  readonly #hasHooks: boolean;
  readonly #idle: Stack;
  readonly #program: Stack;
  readonly #withoutUs: (stack: Stack) => Stack;

  constructor(out: Output, hasHooks: boolean) {
    this.#hasHooks = hasHooks;
    const stackOf = (name: string): Stack => out.stack([out.frame({ func: { name } })]);
    this.#out = out;
    this.#idle = stackOf("(idle)");
    this.#program = stackOf("(program)");
    this.#withoutUs = perStack((stack) => {
      if (stack && stack.depth >= DEEP) return stack;
      const frames = framesOf(stack).filter(({ func }) => !PASSES_THROUGH.test(func.name));
      return out.stack(frames) ?? this.#program;
    });
  }

  /** @param asked - When the thread had a message of ours to answer, which V8 calls `(program)`. */
  addTicks(
    thread: ThreadSamples,
    profile: CpuProfile,
    asked: readonly Span[],
    waits: WaitSites,
  ): void {
    const out = this.#out;
    const earliest = thread.endTime;
    // Between two slices, the thread was handing the first to us.
    if (earliest > 0) thread.tick(this.#idle, earliest);
    let isInGap = earliest > 0;
    decodeCpuProfile(profile, out, ({ stack = null, labels = {}, timestamp = 0, values }) => {
      const time = Math.max(earliest, Math.round(profile.startTime + timestamp / 1000));
      if (isInGap) thread.ourNs += (time - earliest) * 1000;
      isInGap = false;
      const isAsked = ({ fromMs, untilMs }: Span): boolean =>
        time >= fromMs * 1000 && time <= untilMs * 1000;
      let shown = this.#withoutUs(stack);
      const isForUs = isOurs(stack) || (this.#hasHooks && isInHook(stack));
      if (isForUs || (shown === this.#program && asked.some(isAsked))) {
        thread.ourNs += values[0];
        if (thread.ticks.length === 0) return;
        shown = this.#idle;
      } else if (waits.has(stack)) {
        thread.waitingTicks++;
        shown = out.push(shown, out.frame({ func: { name: "Atomics.wait" } }));
      } else if (isIdle({ labels, stack }) || waitsForAnother(stack)) thread.waitingTicks++;
      else thread.busyNs += values[0];
      thread.hasWork ||= isProgram(shown);
      thread.tick(shown, time);
      thread.endTime = Math.max(time, profile.endTime);
    });
    // A capture without a sample would be empty to its readers, whatever its totals.
    if (thread.ticks.length === 0) thread.tick(this.#idle, (thread.endTime = profile.endTime));
  }

  addAllocations(thread: ThreadSamples, profile: HeapProfile): void {
    decodeHeapProfile(profile, this.#out, ({ stack = null, bytes }) => {
      if (isOurs(stack)) return;
      thread.hasWork ||= isProgram(stack);
      thread.add(this.#withoutUs(stack), bytes);
    });
  }
}
