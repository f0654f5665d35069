// Has each launch of a recorded thread looked at. Profiles leave out the functions named `profpipe…`.
import childProcess, { ChildProcess, type SpawnSyncOptions } from "node:child_process";
import { fileURLToPath } from "node:url";
import { changesFor, preloadFlag } from "../launch/environment.js";
import type { Settings } from "./protocol.js";

type Method = (...args: unknown[]) => unknown;
type Options = Pick<SpawnSyncOptions, "cwd" | "uid" | "env">;

/** @param onBlock - Told when the thread begins and ceases to wait for a child. */
export function watchChildren(settings: Settings, onBlock: (isBlocked: boolean) => void): void {
  /** Undefined if the environment can stay as it is. */
  function envFor(words: readonly unknown[], options: Options): NodeJS.ProcessEnv | undefined {
    try {
      const env = options.env ?? process.env;
      if (!env.NODE_OPTIONS?.includes(preloadFlag(settings))) return undefined;
      const cwd = options.cwd instanceof URL ? fileURLToPath(options.cwd) : options.cwd || ".";
      const changes = changesFor(
        { words: words.map(String), env, cwd, uid: options.uid },
        settings,
      );
      return Object.keys(changes).length > 0 ? { ...env, ...changes } : undefined;
    } catch {
      // Wrong arguments are for Node.js to report.
      return undefined;
    }
  }

  const prototype = ChildProcess.prototype as unknown as { spawn: Method };
  const { spawn } = prototype;
  prototype.spawn = function profpipeSpawn(given) {
    const options = Object(given) as Options & Partial<Record<"args" | "envPairs", string[]>>;
    const { args = [], envPairs = [] } = options;
    const pairs = envPairs.map((pair) => pair.split(/=([^]*)/, 2) as [string, string]);
    const words = [Reflect.get(options, "file"), ...args.slice(1)];
    const env = envFor(words, { ...options, env: Object.fromEntries(pairs) });
    if (!env) return spawn.call(this, given);
    const set = Object.entries(env).filter(([, value]) => value !== undefined);
    return spawn.call(this, { ...options, envPairs: set.map((pair) => pair.join("=")) });
  };

  for (const name of ["spawnSync", "execFileSync", "execSync"] as const) {
    const original = childProcess[name] as Method;
    (childProcess[name] as Method) = function profpipeSpawnSync(...all) {
      const at = Array.isArray(all[1]) || (name !== "execSync" && !all[1] && all[2]) ? 2 : 1;
      const options = Object(all[at]) as SpawnSyncOptions;
      const words = [all[0], ...(Array.isArray(all[1]) ? (all[1] as unknown[]) : [])];
      const usesShell = name === "execSync" || options.shell;
      const env = envFor(usesShell ? ["sh", "-c", words.join(" ")] : words, options);
      if (env) all[at] = { ...options, env };
      onBlock(true);
      try {
        return original(...all);
      } finally {
        onBlock(false);
      }
    };
  }
}

/** `loadEnvFile` sets only what is not set, and the file's NODE_OPTIONS are meant for children. */
export function yieldToEnvFiles(settings: Settings): void {
  const { loadEnvFile } = process as { loadEnvFile?: Method };
  if (!loadEnvFile) return;
  const flag = preloadFlag(settings);
  process.loadEnvFile = (...args) => {
    if (process.env.NODE_OPTIONS !== flag) return void loadEnvFile(...args);
    Reflect.deleteProperty(process.env, "NODE_OPTIONS");
    try {
      loadEnvFile(...args);
    } finally {
      process.env.NODE_OPTIONS = `${flag} ${process.env.NODE_OPTIONS ?? ""}`.trim();
    }
  };
}
