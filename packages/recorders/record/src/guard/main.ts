// The guard: a process of its own that opens an inspector for profpipe, relays its messages, and
// leaves the process as it was found. It outlives profpipe, so that not even SIGKILL prevents that.
import { once } from "node:events";
import { until } from "../until.js";
import { asInspector } from "./find-inspector.js";
import { type Closed, Refusal, type Reply, type Request } from "./protocol.js";
import { type Relay, startRelay } from "./relay.js";
import { checkSigusr1, Sigusr1 } from "./sigusr1.js";
import { type Listener, Target } from "./target.js";

/** The guard of a recording that has just ended may still be at work. */
const LOCK_PATIENCE_MS = 2000;
/** A service manager sends these to all its processes at once, and profpipe then needs us. */
const IGNORED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

const released = new AbortController();
let relay: Relay | undefined;
let sigusr1: Sigusr1 | undefined;

process.on("disconnect", () => released.abort());
process.on("message", (request: Request) => {
  if (request.type === "open") void guard(new Target(request.pid));
  else if (request.type === "call") relay?.call(request.text);
  else released.abort();
});

function reply(message: Reply): void {
  process.send?.(message, ignore);
}

function ignore(): void {}

async function guard(target: Target): Promise<void> {
  for (const signal of IGNORED) process.on(signal, ignore);
  let refusal: Closed["refusal"];
  try {
    const url = await open(target);
    relay = await startRelay(url, reply);
    reply({ type: "opened", url, isOurs: sigusr1 !== undefined });
    if (!released.signal.aborted) await once(released.signal, "abort");
    await relay.end();
  } catch (error) {
    const { message, hint } = error instanceof Refusal ? error : failure(target, error as Error);
    refusal = { reason: message, hint };
  }
  const leftOpen = (await sigusr1?.undo()) ?? [];
  target.unlock();
  reply({ type: "closed", refusal, leftOpen });
  for (const signal of IGNORED) process.off(signal, ignore);
}

/** Gives the URL of the process's inspector. */
async function open(target: Target): Promise<string> {
  const { pid } = target;
  if (!(await until(() => target.lock(), LOCK_PATIENCE_MS))) {
    throw new Refusal(
      `process ${pid} is already being recorded`,
      "Wait for that recording to end.",
    );
  }
  if (target.isStopped) throw new Refusal(`process ${pid} is stopped`, "Continue it with SIGCONT.");
  const before = target.listeners();
  const url = await alreadyOpen(pid, before);
  if (url !== undefined) return url;

  await checkSigusr1(target);
  const workers = target.clusterWorkers().map((worker) => new Target(worker));
  for (const worker of workers) {
    await checkSigusr1(worker, `process ${worker.pid} (a cluster worker of ${pid})`);
  }
  if (!target.isAlive) throw new Refusal(`process ${pid} has ended`);
  if (released.signal.aborted) throw new Refusal("the recording was ended before it began");
  sigusr1 = new Sigusr1(target, before, workers);
  return sigusr1.opened(released.signal);
}

async function alreadyOpen(pid: number, all: readonly Listener[]): Promise<string | undefined> {
  const answers = await Promise.all(all.map((each) => asInspector(each).catch(() => undefined)));
  const inspector = answers.find(Boolean);
  if (!inspector || inspector.url) return inspector?.url;
  throw new Refusal(
    `the inspector of process ${pid} was already open on ${inspector.host}:${inspector.port}, but does not publish its id`,
    "Start the process without --inspect-publish-uid.",
  );
}

function failure({ pid, isAlive }: Target, { message }: Error): Refusal {
  return new Refusal(`process ${pid} ${isAlive ? `cannot be recorded: ${message}` : "has ended"}`);
}
