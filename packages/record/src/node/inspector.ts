import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { catchesSigusr1, inspectorFlags, listeners, refusal } from "./proc.js";
import { Session } from "./session.js";

const POLL_MS = 50;
/** An inspector that has not opened by now may have been open already. */
const SOON_MS = 2000;
const PATIENCE_MS = 10_000;

interface Inspector {
  readonly session: Session;
  /** Leaves the process as it was found. */
  readonly close: () => Promise<void>;
}

/** Connects to a Node.js process's inspector, on a port that the process itself listens on. */
export async function openInspector(pid: number): Promise<Inspector> {
  const { host, port, isOpen } = await inspectorFlags(pid);
  const before = await listeners(pid);
  // With port 0 the system chose one, before the program could open any of its own.
  const isLikely = (address: string): boolean =>
    (isOpen && port === 0) || address.endsWith(`:${port}`);
  const known = await findInspector(before.filter(isLikely));
  if (known) return connect(known, false);

  if (!/^(127\.0\.0\.1|localhost|\[::1\])$/.test(host)) {
    throw refusal(`the inspector of process ${pid} would listen on ${host}, and not on loopback`);
  }
  if (!(await catchesSigusr1(pid))) {
    throw refusal(
      `process ${pid} does not let its inspector be opened`,
      "That is so with --disable-sigusr1, and for the runner of `node --test`.",
    );
  }
  process.kill(pid, "SIGUSR1");
  for (let waited = POLL_MS; waited <= PATIENCE_MS; waited += POLL_MS) {
    await sleep(POLL_MS);
    const now = await listeners(pid).catch(() =>
      Promise.reject(refusal(`process ${pid} has ended`)),
    );
    const opened = await findInspector(now.filter((address) => !before.includes(address)));
    if (opened) return connect(opened, true);
    // The last resort, since it sends a request to the program's own servers.
    const other = waited === SOON_MS && (await findInspector(before));
    if (other) return connect(other, false);
  }
  throw refusal(
    `process ${pid} did not open its inspector`,
    `Port ${port} may be taken, the program may handle SIGUSR1 itself, or it is in a blocking call and will open the inspector when that returns.`,
  );
}

/** The URL of the first of these addresses that answers as an inspector. */
async function findInspector(addresses: readonly string[]): Promise<string | undefined> {
  for (const address of addresses) {
    try {
      const options = { agent: false, signal: AbortSignal.timeout(SOON_MS) };
      const [response] = (await once(get(`http://${address}/json/list`, options), "response")) as [
        IncomingMessage,
      ];
      const [{ type, id }] = (await json(response)) as { type: string; id: string }[];
      // Not the URL in the answer, which could lead anywhere.
      if (type === "node") return `ws://${address}/${encodeURIComponent(id)}`;
    } catch {
      // It is some other server.
    }
  }
  return undefined;
}

async function connect(url: string, isOurs: boolean): Promise<Inspector> {
  const { WebSocket } = await import("ws");
  const socket = new WebSocket(url, { maxPayload: 0, perMessageDeflate: false });
  const session = new Session((text) => socket.send(text));
  const closed = new Promise((resolve) => socket.on("close", resolve)).then(() => session.close());
  socket.on("message", (data: Buffer) => session.receive(data.toString())).on("error", () => {});
  await once(socket, "open");

  async function close(): Promise<void> {
    // That ends the session too, before it can answer. A process that is exiting only refuses.
    if (isOurs) await session.evaluate("process._debugEnd()").catch(() => {});
    socket.terminate();
    await closed;
  }
  return { session, close };
}
