import { setTimeout as sleep } from "node:timers/promises";
import { type Batch, LAST_BATCH } from "../waits/protocol.js";
import { bundle, inject } from "./inject.js";
import type { RemoteValue, Session } from "./session.js";
import type { Probe } from "./thread.js";
import type { ThreadWaits } from "./thread-waits.js";

/** On average. A callback that lasts longer than this is certain to be seen. */
const LOOK_MS = 40;
/** A thread that cannot give its waits just now is asked again, for about ten seconds. */
const [RETRY_MS, MOST_TRIES] = [5, 2000];

async function prepareWorker(session: Session, waits: ThreadWaits): Promise<void> {
  session.on("Runtime.bindingCalled", ({ payload }: { payload: string }) =>
    waits.add(JSON.parse(payload) as Batch),
  );
  await session.post("Runtime.addBinding", { name: LAST_BATCH });
}

async function startFollowing(
  session: Session,
  waits: ThreadWaits,
): Promise<RemoteValue | undefined> {
  const body = `if (process.getBuiltinModule) return ${bundle("record-waits.cjs")}.followWaits();`;
  try {
    const follower = await inject(session, body);
    if (follower.objectId) return follower;
    waits.failure = "that needs Node.js 20.16";
  } catch (error) {
    if (!session.isClosed) waits.failure = `following them failed (${(error as Error).message})`;
  }
  return undefined;
}

/** Has a thread follow its waits beside a probe, and fetches them with each slice. */
export function withWaits(
  probe: Probe,
  session: Session,
  waits: ThreadWaits,
  isMain: boolean,
): Probe {
  let follower: RemoteValue | undefined;
  /** A thread that is ending runs no code, so a call that failed counts once it has answered another. */
  let refusal: string | undefined;

  async function watchLoop(): Promise<void> {
    while (follower) {
      await session.callOn(follower, "look");
      // Uneven, so that it cannot keep step with the program.
      await sleep(LOOK_MS * (0.75 + Math.random() / 2), null, { ref: false });
    }
  }

  async function fetchBatch(own: RemoteValue, method: string): Promise<Batch | undefined> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const batch = await session.callOn<Batch | undefined>(own, method);
      waits.failure ??= refusal;
      if (batch) return batch;
      if (waits.failure) break;
      await sleep(RETRY_MS);
    }
    waits.failure ??= "they could not be fetched";
    return undefined;
  }

  return {
    async start() {
      if (!isMain) await prepareWorker(session, waits);
      follower = await startFollowing(session, waits);
      const restMs = await probe.start();
      if (isMain) watchLoop().catch(() => {});
      return restMs;
    },
    async save(occasion) {
      const own = follower;
      if (!own) return probe.save(occasion);
      if (occasion === "last") follower = undefined;
      const read = fetchBatch(own, follower ? "read" : "stop").catch((error: Error) => {
        refusal = `fetching them failed (${error.message})`;
        // The main thread is held at its end, so it can still run code.
        if (isMain && occasion === "last" && !session.isClosed) waits.failure ??= refusal;
      });
      const saved = probe.save(occasion);
      if (follower) session.callOn(own, "resume").catch(() => {});
      const [batch, restMs] = await Promise.all([read, saved]);
      if (batch) waits.add(batch);
      return restMs;
    },
  };
}
