import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { attempt } from "../procfs.js";
import type { Listener } from "./target.js";

export interface Inspector extends Listener {
  /** It is undefined if the inspector does not publish its id. */
  readonly url: string | undefined;
}

const ANSWER_PATIENCE_MS = 5000;
const LOOPBACK_FOR: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" };

/** The rest of 127.0.0.0/8 is no default: whoever chose such an address may forward to it. */
export function isUsualLoopback(host: string): boolean {
  return /^(127\.0\.0\.1|localhost|\[?::1\]?)$/.test(host);
}

/** Asks a listener whether it is an inspector. It rejects if there is no answer. */
export async function asInspector(listener: Listener): Promise<Inspector | undefined> {
  const options = { agent: false, signal: AbortSignal.timeout(ANSWER_PATIENCE_MS) };
  const request = get(`http://${reachable(listener)}/json/list`, options).on("error", () => {});
  try {
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const { httpVersion, statusCode, statusMessage } = response;
    // That is how an inspector declines to tell its id.
    if (`${httpVersion} ${statusCode} ${statusMessage}` === "1.0 404 OK") {
      return { ...listener, url: undefined };
    }
    const [{ type, id }] = (await json(response)) as { type: string; id: string }[];
    // Not the URL in the answer, which could lead anywhere.
    return type === "node" ? { ...listener, url: urlOf(listener, id) } : undefined;
  } catch (error) {
    if (options.signal.aborted) throw error;
    return undefined;
  } finally {
    request.destroy();
  }
}

/** The length of the process's standard error, if that is a file. Reading a pipe would take its text. */
export function logSize(pid: number): number | undefined {
  const stats = attempt(() => statSync(`/proc/${pid}/fd/2`), undefined);
  return stats?.isFile() ? stats.size : undefined;
}

/** The inspector's URL, if Node.js has printed it to that file since it had the length `start`. */
export async function loggedUrl(
  pid: number,
  listener: Listener,
  start = 0,
): Promise<string | undefined> {
  const size = logSize(pid);
  if (size === undefined) return undefined;
  const input = createReadStream(`/proc/${pid}/fd/2`, { start: size > start ? start : 0 });
  const notice = new RegExp(`Debugger listening on ws://\\S+:${listener.port}/([\\da-f-]{36})`);
  let id: string | undefined;
  try {
    for await (const line of createInterface(input)) id = notice.exec(line)?.[1] ?? id;
  } catch {
    // The process may write to a file that we may not read.
  }
  return id && urlOf(listener, id);
}

function urlOf(listener: Listener, id: string): string {
  return `ws://${reachable(listener)}/${encodeURIComponent(id)}`;
}

function reachable({ host, port }: Listener): string {
  return `${LOOPBACK_FOR[host] ?? host}:${port}`;
}
