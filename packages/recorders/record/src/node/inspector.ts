import { fork } from "node:child_process";
import type { Warning } from "@profpipe/core";
import { asset } from "../assets.js";
import { closeInspector } from "../guard/connect.js";
import type { Closed, Opened, Reply, Request } from "../guard/protocol.js";
import { refusal } from "./proc.js";
import { Session } from "./session.js";

interface Inspector {
  readonly session: Session;
  /** Leaves the process as it was found, or warns of what stays open. */
  readonly close: () => Promise<Warning[]>;
}

/**
 * Connects to a Node.js process's inspector through a guard, which opens it if need be.
 *
 * @param signal - Ends the wait for it to open.
 */
export async function openInspector(pid: number, signal?: AbortSignal): Promise<Inspector> {
  const { send, session, opened, closed } = startGuard();
  const release = (): void => send({ type: "close" });
  send({ type: "open", pid });
  if (signal?.aborted) release();
  signal?.addEventListener("abort", release);
  const first = await Promise.race([opened, closed]);
  signal?.removeEventListener("abort", release);

  if (first?.type !== "opened") {
    if (first?.leftOpen.length) throw refusal(first.leftOpen.join(" "));
    if (first?.refusal) throw refusal(first.refusal.reason, first.refusal.hint);
    throw refusal(
      `profpipe's guard for process ${pid} has died`,
      "If the process has just printed `Debugger listening`, its inspector is still open.",
    );
  }
  return {
    session,
    async close() {
      release();
      const last = await closed;
      if (!last && first.isOurs) await closeInspector(first.url);
      return last?.leftOpen.map((message) => ({ code: "inspector-open", message })) ?? [];
    },
  };
}

interface Guard {
  readonly send: (request: Request) => void;
  readonly session: Session;
  readonly opened: Promise<Opened>;
  /** It gives nothing if the guard has died. */
  readonly closed: Promise<Closed | undefined>;
}

function startGuard(): Guard {
  // In a session of its own, it gets no signal that is sent to our group.
  const guard = fork(asset("generated/record-guard.cjs"), {
    cwd: "/",
    detached: true,
    env: { ...process.env, NODE_OPTIONS: undefined },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const send = (request: Request): void => void guard.send(request, () => {});
  const session = new Session((text) => send({ type: "call", text }));
  guard.on("message", (reply: Reply) => {
    if (reply.type === "message") session.receive(reply.text);
    else if (reply.type === "ended") session.close();
  });
  const opened = new Promise<Opened>((resolve) => {
    guard.on("message", (reply: Reply) => reply.type === "opened" && resolve(reply));
  });
  const closed = new Promise<Closed | undefined>((resolve) => {
    guard.on("message", (reply: Reply) => reply.type === "closed" && resolve(reply));
    guard.on("error", () => resolve(undefined)).on("disconnect", () => resolve(undefined));
  }).finally(() => {
    session.close();
    // It stays for as long as the process may yet open its inspector.
    if (guard.connected) guard.disconnect();
    guard.unref();
  });
  return { send, session, opened, closed };
}
