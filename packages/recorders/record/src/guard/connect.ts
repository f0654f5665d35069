import { once } from "node:events";
import { Session } from "../node/session.js";

export interface Connection {
  readonly session: Session;
  readonly disconnect: () => Promise<void>;
}

/** @param onText - Gets each message of the inspector, as the session does. */
export async function connect(url: string, onText?: (text: string) => void): Promise<Connection> {
  const { WebSocket } = await import("ws");
  const socket = new WebSocket(url, { maxPayload: 0, perMessageDeflate: false });
  const session = new Session((text) => socket.send(text));
  const closed = new Promise((resolve) => socket.on("close", resolve)).then(() => session.close());
  socket.on("error", () => {});
  socket.on("message", (data: Buffer) => {
    const text = data.toString();
    onText?.(text);
    session.receive(text);
  });
  await once(socket, "open");
  return { session, disconnect: () => (socket.terminate(), closed) };
}

/** Asks an inspector to close, and waits for as long as its process is in a blocking call. */
export async function closeInspector(url: string): Promise<void> {
  const connection = await connect(url).catch(() => undefined);
  // That ends the session too, before it can answer. A process that is exiting only refuses.
  await connection?.session.evaluate("process._debugEnd()").catch(() => {});
  await connection?.disconnect();
}
