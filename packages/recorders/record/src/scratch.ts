import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { unwritable } from "@profpipe/core";
import { asset } from "./assets.js";
import { MARK } from "./descendants.js";

/** Ends the program and removes our folders if this process dies first, even by SIGKILL. */
export interface Watchdog {
  /** The value of {@link MARK} for the program. */
  readonly mark: string;
  /** Takes the program's id, or "none" once what it has left running may stay. */
  watch(pid: number | "none"): void;
}

export interface Scratch {
  /** A private folder, which is removed however the recording ends. */
  readonly scratch: string;
  /** A folder to make for unfinished dumps, which is removed likewise. */
  readonly drafts: string;
  readonly watchdog: Watchdog;
}

/** A socket's path has at most about a hundred bytes. */
const LONGEST_FOLDER = 70;

/** A shell waits for the end of a pipe from us, since a second Node.js would cost every run. */
const WAIT_THEN_RUN = 'pid=0; while read -r line; do pid=$line; done; exec "$@" "$pid"';

/** Gives `use` a private temporary folder, and the name of one for drafts within `dumps`. */
export async function withScratch<Result>(
  dumps: string | undefined,
  use: (folders: Scratch) => Promise<Result>,
): Promise<Result> {
  const usual = resolve(tmpdir());
  const fits = process.platform === "win32" || Buffer.byteLength(usual) <= LONGEST_FOLDER;
  const parent = fits ? usual : "/tmp";
  const scratch = await mkdtemp(join(parent, "profpipe-")).catch((error) =>
    Promise.reject(unwritable(parent, error)),
  );
  const drafts = resolve(dumps ?? scratch, `.${basename(scratch)}`);
  const command = [process.execPath, asset("generated/record-watchdog.cjs"), scratch, drafts];
  // In a session of its own no signal for us reaches it. Whoever reads our errors waits for it.
  const shell = spawn("/bin/sh", ["-c", WAIT_THEN_RUN, "profpipe-watchdog", ...command], {
    cwd: "/",
    env: { ...process.env, NODE_OPTIONS: undefined, [MARK]: undefined },
    stdio: ["pipe", "ignore", "inherit"],
    detached: true,
  });
  shell.on("error", () => {}).stdin?.on("error", () => {});
  try {
    const watch: Watchdog["watch"] = (pid) => void shell.stdin?.write(`${pid}\n`);
    return await use({ scratch, drafts, watchdog: { mark: scratch, watch } });
  } finally {
    for (const folder of [scratch, drafts]) {
      await rm(folder, { recursive: true, force: true }).catch(() => {});
    }
    if (shell.pid !== undefined) shell.kill("SIGKILL");
  }
}
