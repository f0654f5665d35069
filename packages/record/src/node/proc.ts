// What Linux's /proc says of a process that is not ours.
import { createReadStream } from "node:fs";
import { readdir, readFile, readlink } from "node:fs/promises";
import { constants } from "node:os";
import { buffer } from "node:stream/consumers";
import { ProfpipeError } from "@profpipe/core";

/** `node::Start`, which is among the dynamic symbols of any build, near the start of its file. */
const NODE_SYMBOL = "_ZN4node5Start";
const SYMBOLS_END = 16 * 2 ** 20;

/** By its executable's content, since any program may be called `node`. */
export async function checkIsNode(pid: number): Promise<void> {
  if (process.platform !== "linux") throw refusal("recording a running process needs Linux");
  if (!Number.isSafeInteger(pid) || pid < 1) throw refusal(`${pid} is not the id of a process`);
  const path = `/proc/${pid}/exe`;
  const head = await buffer(createReadStream(path, { end: SYMBOLS_END })).catch(
    ({ code }: NodeJS.ErrnoException) => {
      throw refusal(
        code === "ENOENT" ? `there is no process ${pid}` : `process ${pid} belongs to another user`,
      );
    },
  );
  if (!head.includes(NODE_SYMBOL)) {
    throw refusal(`process ${pid} is not Node.js, but ${await readlink(path)}`);
  }
  if ((await readlink(`/proc/${pid}/ns/net`)) !== (await readlink("/proc/self/ns/net"))) {
    throw refusal(`process ${pid} has a network of its own`, "Run profpipe in its container.");
  }
}

export function refusal(reason: string, hint?: string): ProfpipeError {
  return new ProfpipeError("usage", reason, { hint });
}

/** SIGUSR1 kills a process that does not catch it. */
export async function catchesSigusr1(pid: number): Promise<boolean> {
  const mask = /^SigCgt:\s*(\w+)/m.exec(await readFile(`/proc/${pid}/status`, "utf8"))?.[1];
  return ((BigInt(`0x${mask ?? 0}`) >> BigInt(constants.signals.SIGUSR1 - 1)) & 1n) === 1n;
}

/** Where its flags put the inspector. A process that has set its title has only `NODE_OPTIONS` left. */
export async function inspectorFlags(
  pid: number,
): Promise<{ host: string; port: number; isOpen: boolean }> {
  const [environment, command] = await Promise.all(
    ["environ", "cmdline"].map((name) => readFile(`/proc/${pid}/${name}`, "utf8")),
  );
  const flags = `${/(?:^|\0)NODE_OPTIONS=([^\0]*)/.exec(environment)?.[1] ?? ""} ${command}`;
  let [host, port] = ["127.0.0.1", 9229];
  for (const [, value] of flags.matchAll(
    /--(?:inspect(?:-brk|-wait)?=|(?:inspect|debug)-port[=\0 ])([^\0 ]+)/g,
  )) {
    // It is PORT, HOST or HOST:PORT.
    host = value.replace(/(^|:)\d+$/, "") || host;
    port = Number(/(?:^|:)(\d+)$/.exec(value)?.[1] ?? port);
  }
  return { host, port, isOpen: /--inspect(-brk|-wait)?(?![\w-])/.test(flags) };
}

/** The addresses in /proc/net that loopback reaches: itself and "any", in IPv4 and IPv6. */
const LOOPBACK = new Map([
  ["0100007F", "127.0.0.1"],
  ["00000000", "127.0.0.1"],
  ["00000000000000000000000001000000", "[::1]"],
  ["00000000000000000000000000000000", "[::1]"],
]);
const LISTENING = "0A";

/** Where the process listens that loopback reaches, as `HOST:PORT`, in the order of its descriptors. */
export async function listeners(pid: number): Promise<string[]> {
  const addresses = new Map<string, string>();
  for (const table of ["tcp", "tcp6"]) {
    for (const row of (await readFile(`/proc/${pid}/net/${table}`, "utf8").catch(() => "")).split(
      "\n",
    )) {
      const [, local, , state, , , , , , inode] = row.trim().split(/\s+/);
      if (state !== LISTENING) continue;
      const [address, port] = local.split(":");
      const host = LOOPBACK.get(address);
      if (host) addresses.set(`socket:[${inode}]`, `${host}:${parseInt(port, 16)}`);
    }
  }
  const descriptors = (await readdir(`/proc/${pid}/fd`)).map(Number).sort((a, b) => a - b);
  const links = descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => ""));
  return (await Promise.all(links)).flatMap((link) => addresses.get(link) ?? []);
}
