// Serves the viewer to this machine's user alone.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { ProfpipeError } from "@profpipe/core";
import type { Resource } from "@profpipe/viewer";

const LOOPBACK = "127.0.0.1";
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export async function serve(
  site: (path: string) => Promise<Resource | undefined>,
  wanted: number,
): Promise<{ server: Server; address: string }> {
  // Other users of this machine can reach the port, but cannot know this.
  const secret = Buffer.from(`/${randomBytes(16).toString("hex")}/`);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number): void => void response.writeHead(status, HEADERS).end();
    const { host = "", origin = `http://${host}` } = request.headers;
    // A web site can make its own name lead to this machine.
    const isOurs = [LOOPBACK, "localhost"].some(
      (name) => host === `${name}:${port}` || (port === 80 && host === name),
    );
    if (!isOurs || origin !== `http://${host}`) return refuse(403);
    if (request.method !== "GET") return refuse(405);
    const path = Buffer.from(request.url?.split("?")[0] ?? "");
    const isKnown =
      path.length >= secret.length && timingSafeEqual(path.subarray(0, secret.length), secret);
    const resource = isKnown && (await site(String(path.subarray(secret.length))));
    if (!resource) return refuse(404);
    await pipeline(
      resource.body,
      response.writeHead(200, { ...HEADERS, "content-type": resource.type }),
    );
  }

  const server = createServer((request, response) => {
    answer(request, response).catch(() => response.destroy());
  });
  await once(server.listen(wanted, LOOPBACK), "listening").catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "EADDRINUSE" ? "it is in use" : cause.message;
    const hint = "Name another port, or leave --port out for a free one.";
    throw new ProfpipeError("usage", `cannot listen on port ${wanted}: ${why}`, { hint, cause });
  });
  const { port } = server.address() as AddressInfo;
  return { server, address: `http://${LOOPBACK}:${port}${String(secret)}` };
}
