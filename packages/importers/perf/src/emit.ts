import {
  type Demangler,
  formatValue,
  type Frame,
  isMangled,
  type Labels,
  type Metric,
  metrics,
  type Output,
  PairIndex,
  prefixesOf,
  type Stack,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";
import { eventTypesOf, periodOf } from "./event-types.js";
import { UNKNOWN } from "./frames.js";
import type { Who } from "./lines.js";
import { EMPTY_PATH, type Samples } from "./samples.js";

/** How many samples go out before timers and signals get a turn. */
const BATCH = 1 << 18;

export async function emitSamples(
  samples: Samples,
  demangler: Demangler | undefined,
  out: Output,
): Promise<void> {
  const { sites, paths, length } = samples;
  if (length === 0) return;
  const stackOf = stacksOf(paths, await framesOf(samples, demangler, out));
  const [periods, times] = [samples.periods.view(), samples.times.view()];
  const types = eventTypesOf(samples);
  const measured = [...new Set(types.map(({ metric }) => metric))];
  // Which event happens to come first differs from run to run.
  const main = measured.find((metric) => /clock|cycles/.test(metric?.name ?? "")) ?? measured[0];
  const ordered = !times.some(Number.isNaN);
  const order = new Uint32Array(length).map((_, i) => i);
  if (times.some((time, i) => time < times[i - 1]))
    order.sort((a, b) => times[a] - times[b] || a - b);

  const whos = threadLabels(samples.threads);
  const hasProcesses = whos.some(({ process }) => process !== whos[0].process);
  const capture = out.begin({
    metrics: [...measured.filter((metric) => metric !== undefined), metrics.samples],
    defaultMetric: main?.name,
    period: periodOf(samples, types, main, order),
    ordered,
    breakdowns: [
      ...(hasProcesses ? ["process"] : []),
      "mode",
      ...(measured.length > 1 ? ["event"] : []),
      ...(types.some(({ core }) => core !== types[0].core) ? ["core"] : []),
    ],
  });
  const columns = types.map(({ metric }) => capture.origin.metrics.indexOf(metric as Metric));
  const none = capture.origin.metrics.map((metric) => Number(metric === metrics.samples));

  const kinds = new PairIndex();
  const labels: Labels[] = [];
  let unknown = 0;
  for (let place = 0; place < length; place++) {
    if (place % BATCH === BATCH - 1) await new Promise((resolve) => setTimeout(resolve));
    const i = order[place];
    const [path, thread, event] = [
      samples.pathOf.data[i],
      samples.threadOf.data[i],
      samples.eventOf.data[i],
    ];
    const leaf = path === EMPTY_PATH ? undefined : sites[paths.second(path)];
    const stack = stackOf(path);
    const isIdle = samples.threads[thread].tid === 0 && !servesInterrupt(stack);
    const isCut = samples.cutPaths.has(path);
    const flags = 2 * Number(isCut) + Number(isIdle);
    const kind = kinds.intern(thread, 16 * event + 4 * MODES.indexOf(leaf?.mode) + flags);
    labels[kind] ??= out.labels({
      ...whos[thread],
      mode: leaf?.mode,
      state: isIdle ? "idle" : undefined,
      event: measured.length > 1 ? types[event].metric?.name : undefined,
      core: types[event].core,
      unplaced: isCut ? "cut stacks" : undefined,
    });
    const values = none.slice();
    if (columns[event] >= 0) values[columns[event]] = Number.isNaN(periods[i]) ? 1 : periods[i];
    const timestamp = ordered ? times[i] - times[order[0]] : undefined;
    capture.sample({ stack, labels: labels[kind], values, timestamp });
    if (leaf?.func.name === UNKNOWN) unknown++;
  }

  if (unknown > length / 10) {
    const remedy = "Keep the program's symbols; for Node.js, run it with --perf-basic-prof.";
    out.warn(
      "no-symbols",
      `${formatValue(unknown / length, "ratio")} of the samples are in code without symbols. ${remedy}`,
    );
  }
}

const MODES = [undefined, "user", "kernel", "jit"];

/** Thread 0 is what a processor runs when it has nothing to do, but it also takes interrupts. */
function servesInterrupt(stack: Stack): boolean {
  for (let at = stack; at; at = at.parent) {
    if (/softirq|^(?:do_IRQ|handle_\w*irq)/.test(at.frame.func.name)) return true;
  }
  return false;
}

async function framesOf(
  { sites, sources }: Samples,
  demangler: Demangler | undefined,
  out: Output,
): Promise<Frame[]> {
  const mangled = new Set(sites.map(({ func }) => func.name).filter(isMangled)).size;
  if (mangled > 0 && !demangler) {
    out.warn(
      "mangled",
      `${mangled} name(s) are mangled; the demangler of @profpipe/demangle shows them as in the source`,
    );
  }
  const demangle = mangled > 0 ? await demangler?.() : undefined;
  return sites.map((site) => {
    const { func, ...rest } = sources.frameOf(site);
    return out.frame({ func: { ...func, name: demangle?.(func.name) ?? func.name }, ...rest });
  });
}

function stacksOf(paths: PairIndex, frames: readonly Frame[]): (path: number) => Stack {
  if (frames.length === 0) return () => null;
  const prefixes = prefixesOf(frames[0].table);
  const ids = new Int32Array(paths.size);
  for (let path = 0; path < ids.length; path++) {
    const parent = paths.first(path) | 0;
    ids[path] = prefixes.push(
      parent === EMPTY_PATH ? EMPTY_STACK : ids[parent],
      frames[paths.second(path)],
    );
  }
  return (path) => (path === EMPTY_PATH ? null : prefixes.stackOf(ids[path]));
}

/** perf names threads, not processes. Where ids tell which is the main thread, its name is the process's. */
function threadLabels(threads: readonly Who[]): Labels[] {
  const mains = new Map(
    threads.filter(({ pid, tid }) => pid === tid).map(({ pid, comm }) => [pid, comm]),
  );
  return threads.map(({ comm, pid, tid }) => {
    const process = pid === undefined || pid === tid ? comm : (mains.get(pid) ?? comm);
    return { process: process || pid, pid, thread: tid, comm: comm === process ? undefined : comm };
  });
}
