import { connect } from "./connect.js";
import type { Reply } from "./protocol.js";

export interface Relay {
  readonly call: (text: string) => void;
  /** Ends the sessions, and with them the profilers, once the calls so far have been answered. */
  readonly end: () => Promise<void>;
}

interface Call {
  readonly id: number;
  readonly method: string;
  readonly params: object;
}

/** Joins profpipe to an inspector, in a session that the guard can end in good order without it. */
export async function startRelay(url: string, reply: (reply: Reply) => void): Promise<Relay> {
  const pass = (text: string): void => reply({ type: "message", text });
  const { session, disconnect } = await connect(url, (text) => {
    if (text.startsWith('{"method"')) pass(text);
  });
  const workers = new Set<string>();
  session
    .on("NodeWorker.attachedToWorker", ({ sessionId }) => workers.add(sessionId as string))
    .on("NodeWorker.detachedFromWorker", ({ sessionId }) => workers.delete(sessionId as string))
    .on("close", () => reply({ type: "ended" }));

  return {
    call(text) {
      const { id, method, params } = JSON.parse(text) as Call;
      session.post(method, params).then(
        (result) => pass(JSON.stringify({ id, result })),
        ({ message }: Error) => pass(JSON.stringify({ id, error: { message } })),
      );
    },
    async end() {
      // A worker's session, and so its profiler, would outlive that of the process.
      await session.post("NodeWorker.disable").catch(() => {});
      await Promise.allSettled(
        [...workers].map((sessionId) => session.post("NodeWorker.detach", { sessionId })),
      );
      await disconnect();
    },
  };
}
