// One thread of a profile, with all that is fetched from it beside its samples.
import { framesOf } from "@profpipe/core";
import { type Load, LOADS } from "../preload/protocol.js";
import { type EsModule, ticksLoading } from "./module-loads.js";
import { type ThreadLabels, ThreadSamples } from "./samples.js";
import { fetchCompiledScripts } from "./scripts.js";
import type { Session } from "./session.js";
import type { Occasion } from "./thread.js";
import { ThreadWaits } from "./thread-waits.js";

const NOT_THE_PROGRAMS = /^($|node:)|[/\\]node_modules[/\\]/;
const PLAIN_JAVASCRIPT = /\.[cm]?js$/;
/** Fewer ticks of loading are not worth a pause. */
const FEWEST_TICKS = 10;

export interface Fetching {
  readonly isAttached: boolean;
  readonly isCpu: boolean;
  /** Takes the scripts that were compiled in memory. Without it, they are not wanted. */
  readonly scripts: Map<string, string> | undefined;
  readonly fileOf: (url: string) => string;
}

export class ProfiledThread {
  readonly session: Session;
  readonly samples: ThreadSamples;
  readonly waits: ThreadWaits = new ThreadWaits();
  loads: Load[] = [];
  modules: EsModule[] = [];
  readonly #fetching: Fetching;
  readonly #unasked = new Set<string>();
  readonly #seen = new Set<string>();
  #loadingTicks = 0;

  constructor(session: Session, labels: ThreadLabels, fetching: Fetching) {
    this.session = session;
    this.samples = new ThreadSamples(labels);
    this.#fetching = fetching;
  }

  /** Runs a save, and then asks what its samples leave open. */
  async around(save: () => Promise<number>, occasion: Occasion): Promise<number> {
    const { session, samples } = this;
    const { isAttached, isCpu, scripts, fileOf } = this.#fetching;
    const known = samples.stacks.length;
    const restMs = await save();
    const files = samples.stacks
      .slice(known)
      .flatMap((stack) => framesOf(stack).map(({ func }) => func.file));
    for (const file of scripts ? [...files, ...this.waits.files] : []) {
      if (!this.#seen.has(file) && !NOT_THE_PROGRAMS.test(file)) this.#unasked.add(file);
      this.#seen.add(file);
    }
    const hasLoads = isCpu && !isAttached;
    if (hasLoads) await this.#fetchLoads();

    // Asking pauses the thread, so while it runs on, only other languages are worth it.
    const isEnding = (occasion === "signal" || occasion === "last") && !isAttached;
    const lacksModules =
      hasLoads && occasion !== "periodic" && ticksLoading(samples, true) >= FEWEST_TICKS;
    if (
      lacksModules ||
      [...this.#unasked].some((file) => isEnding || !PLAIN_JAVASCRIPT.test(file))
    ) {
      this.modules = await fetchCompiledScripts(
        session,
        this.#unasked,
        scripts ?? new Map<string, string>(),
        fileOf,
      );
      this.#unasked.clear();
    }
    return restMs;
  }

  async #fetchLoads(): Promise<void> {
    const before = this.#loadingTicks;
    this.#loadingTicks = ticksLoading(this.samples, false);
    if (this.#loadingTicks === before) return;
    const expression = `JSON.stringify(globalThis[Symbol.for("${LOADS}")]?.splice(0) ?? [])`;
    const { value } = await this.session.evaluate(expression).catch(() => ({ value: "[]" }));
    this.loads = this.loads.concat(JSON.parse(String(value)) as Load[]);
  }
}
