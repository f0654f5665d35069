// The preload comes by way of NODE_OPTIONS, which some programs cannot bear and which hides the
// options in files. So each launch that profpipe or a recorded process makes is looked at first.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { OPTIONS_FOR_CHILDREN, type Settings } from "../preload/protocol.js";
import { type Command, commandsOf, isNode, withoutPrefix } from "./commands.js";
import { CONFIG_FLAG, fileOptions, isRestricted, quote, valuesOf } from "./node-args.js";
import { leaveNote, REASONS } from "./notes.js";

export interface Start {
  /** The program and its arguments. */
  readonly words: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  readonly uid?: number;
}

const CHANGES_USER = /^(chpst|doas|gosu|runuser|setpriv|setuidgid|su|su-exec|sudo)$/;
const STARTS_NODE = /(^|[\s/])(node|npm|npx|pnpm|yarn)($|\s)/;

export function preloadFlag({ preload, sites }: Settings): string {
  return `${sites ? "--track-heap-objects " : ""}--require ${quote(preload)}`;
}

/** The variables to change for a launch, where undefined removes one. Notes what goes unrecorded. */
export function changesFor(start: Start, settings: Settings): NodeJS.ProcessEnv {
  const { words, env, cwd, uid } = start;
  const flag = preloadFlag(settings);
  const options = env.NODE_OPTIONS ?? "";
  // Even an empty NODE_OPTIONS of the user's hides the files, and it leaves a space after our flag.
  const isOursAlone = options === flag;
  const commands = commandsOf(words, cwd);
  for (const { words, isInScript } of commands) {
    const [program = ""] = withoutPrefix(words);
    const name = basename(program);
    if (!isInScript && (name === "deno" || name === "bun")) leaveNote(settings, REASONS[name]);
  }

  function restricts({ words }: Command): boolean {
    const assigned = words.filter((word) => word.startsWith("NODE_OPTIONS=")).join(" ");
    if (isRestricted([], assigned, cwd)) return true;
    return words.some((word, i) => {
      if (!isNode(word)) return false;
      const args = words.slice(i + 1);
      const inFiles = isOursAlone ? Object.values(fileOptions(args, cwd)).join(" ") : "";
      return isRestricted(args, inFiles, cwd);
    });
  }
  function obstacle(): string | undefined {
    if (isRestricted([], options, cwd) || commands.some(restricts)) return REASONS.permission;
    const isOtherUser = uid !== undefined && uid !== process.getuid?.();
    if (commands.some((each) => runsAsOther(each, isOtherUser))) return REASONS.user;
    return existsSync(settings.preload) ? undefined : REASONS.removed;
  }
  const reason = obstacle();
  if (reason !== undefined) {
    leaveNote(settings, reason);
    return { NODE_OPTIONS: isOursAlone ? undefined : options.replace(flag, "").trim() };
  }

  if (!isOursAlone || !isNode(words[0])) return {};
  // A config file may depend on the version, so another Node.js is left to restart itself.
  if (words[0] !== process.execPath && valuesOf(words, CONFIG_FLAG).length > 0) return {};
  const { envFile, config } = fileOptions(words.slice(1), cwd);
  const inherited = envFile ? `${flag} ${envFile}` : flag;
  if (!config) return envFile ? { NODE_OPTIONS: inherited } : {};
  return { NODE_OPTIONS: `${inherited} ${config}`, [OPTIONS_FOR_CHILDREN]: inherited };
}

/** Another user cannot reach our socket, and may not even be able to read the preload. */
function runsAsOther({ words }: Command, isOtherUser: boolean): boolean {
  const [program = ""] = withoutPrefix(words);
  if (!isOtherUser && !CHANGES_USER.test(basename(program))) return false;
  return words.some((word) => word === process.execPath || STARTS_NODE.test(word));
}
