// A running Node.js process: its listeners, its signals and its event loop, as /proc shows them.
import { once } from "node:events";
import { createServer, type Server, SocketAddress } from "node:net";
import { constants, endianness } from "node:os";
import { childrenOf, descriptorsOf, read, statusOf, variableOf } from "../procfs.js";

export interface Listener {
  /** Unlike an address, this is never that of an earlier socket. */
  readonly socket: string;
  readonly host: string;
  readonly port: number;
}

/** Node.js makes two event loops for itself as it starts, and then that of the main thread. */
const FIRST_LOOPS = 3;
const EPOLL = "anon_inode:[eventpoll]";
const EVENTFD = "anon_inode:[eventfd]";
const LISTENING = "0A";
/** Versions of Node.js differ in whether they pad a shorter name of an abstract socket. */
const SOCKET_NAME_LENGTH = 108;

export class Target {
  readonly pid: number;
  readonly #startTime: string | undefined;
  readonly #firstLoops: number[];
  readonly #wakeups: number[];
  #lock: Server | undefined;

  constructor(pid: number) {
    this.pid = pid;
    this.#startTime = statusOf(pid).startedAt;
    const descriptors = descriptorsOf(this.pid);
    this.#firstLoops = linkedTo(descriptors, EPOLL).slice(0, FIRST_LOOPS);
    this.#wakeups = linkedTo(descriptors, EVENTFD).slice(0, FIRST_LOOPS);
  }

  /** False too when another process has got its id. */
  get isAlive(): boolean {
    const { isRunning, startedAt } = statusOf(this.pid);
    return isRunning && startedAt === this.#startTime;
  }

  get isStopped(): boolean {
    return statusOf(this.pid).isStopped;
  }

  /** SIGUSR1 kills a process that does not catch it. Node.js blocks it if it allows no inspector. */
  get takesSigusr1(): boolean {
    return this.#hasSigusr1("SigCgt") && !this.#hasSigusr1("SigBlk");
  }

  /** True if the main thread's event loop has taken up all that it was woken for. */
  get hasCaughtUp(): boolean {
    const isWaiting = (fd: number): boolean =>
      /^eventfd-count:\s*[1-9a-f]/m.test(read(this.pid, `fdinfo/${fd}`));
    return !this.#hasSigusr1("ShdPnd") && !this.#wakeups.some(isWaiting);
  }

  /** Where threads other than the main one listen: the inspector's, and workers. */
  listeners(): Listener[] {
    const descriptors = descriptorsOf(this.pid);
    const watched = linkedTo(descriptors, EPOLL)
      .filter((fd) => !this.#firstLoops.includes(fd))
      .flatMap((fd) => [...read(this.pid, `fdinfo/${fd}`).matchAll(/^tfd:\s*(\d+)/gm)])
      .map(([, fd]) => descriptors.get(Number(fd)));
    const sockets = new Set(watched.filter((link) => link?.startsWith("socket:")));
    if (sockets.size === 0) return [];

    const rows = (read(this.pid, "net/tcp") + read(this.pid, "net/tcp6")).split("\n");
    return rows.flatMap((row) => {
      const [, local, , state, , , , , , inode] = row.trim().split(/\s+/);
      const socket = `socket:[${inode}]`;
      if (state !== LISTENING || !sockets.has(socket)) return [];
      const [host, port] = local.split(":");
      return { socket, host: addressOf(host), port: parseInt(port, 16) };
    });
  }

  /** The ids of its workers, if it is the primary process of a cluster. */
  clusterWorkers(): number[] {
    return childrenOf(this.pid).filter((pid) => variableOf(pid, "NODE_UNIQUE_ID") !== undefined);
  }

  get isLocked(): boolean {
    return this.#lock !== undefined;
  }

  /** Keeps other guards from this process. An abstract socket has no file, and ends with its owner. */
  async lock(): Promise<boolean> {
    const name = `\0profpipe ${this.pid} ${this.#startTime}`.padEnd(SOCKET_NAME_LENGTH, " ");
    const server = createServer((socket) => socket.destroy());
    try {
      await once(server.listen(name).unref(), "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return false;
      throw error;
    }
    this.#lock = server;
    return true;
  }

  unlock(): void {
    this.#lock?.close();
    this.#lock = undefined;
  }

  #hasSigusr1(set: string): boolean {
    const mask = new RegExp(`^${set}:\\s*(\\w+)`, "m").exec(read(this.pid, "status"))?.[1];
    return ((BigInt(`0x${mask ?? 0}`) >> BigInt(constants.signals.SIGUSR1 - 1)) & 1n) === 1n;
  }
}

function linkedTo(descriptors: Map<number, string>, kind: string): number[] {
  return [...descriptors].flatMap(([fd, link]) => (link === kind ? fd : []));
}

/** /proc/net spells an address as words of 32 bits: `0100007F` is 127.0.0.1. */
function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, "hex");
  if (endianness() === "LE") bytes.swap32();
  if (bytes.length === 4) return bytes.join(".");
  const address = bytes.toString("hex").replace(/.{4}(?=.)/g, "$&:");
  return `[${new SocketAddress({ address, family: "ipv6" }).address}]`;
}
