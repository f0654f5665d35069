// Finds the processes whose counts are missing, or are not all their own.
import type { Warning } from "@profpipe/core";
import type { Part } from "@profpipe/importer-callgrind";
import { notRecorded } from "../adapter.js";
import type { CountedProcess } from "./count-files.js";
import { triggerOf } from "./counted.js";
import { EXEC } from "./valgrind.js";

/** Callgrind says so to a new program, and not to a child that goes on with its parent's. */
const GREETING = "callgrind_control";
const REPLACED = "replaced itself without the C library, so its earlier counts are missing.";
const INHERITED = "was forked without the C library, so it has its parent's counts too.";

/** The header of each file that has been read, by its path. */
export type Headers = ReadonlyMap<string, Pick<Part, "header">>;

export function gapsIn(processes: readonly CountedProcess[], headers: Headers): Warning[] {
  const blocksOf = ({ header }: Pick<Part, "header">): string[] =>
    header.get("Timerange")?.match(/\d+/g) ?? [];
  const forks = [...headers.values()].filter((part) => /fork|spawn/.test(triggerOf(part)));
  const forkedAt = new Set(forks.map((part) => blocksOf(part)[1]));

  const gaps: Warning[] = [];
  for (const { pid, files, log } of processes) {
    const parts = files.map(({ path }) => headers.get(path));
    const first = parts.find(Boolean);
    const wasReplaced = files.some(({ kind }, i) => {
      const before = parts[i - 1];
      return kind === "start" && i > 0 && !(before && triggerOf(before).endsWith(EXEC));
    });
    const hasInherited = first && !log.includes(GREETING) && !forkedAt.has(blocksOf(first)[0]);
    const gap =
      failureIn(log, files.at(-1)?.kind === "end") ??
      (wasReplaced ? REPLACED : hasInherited ? INHERITED : undefined);
    if (gap) gaps.push(notRecorded(`process ${pid} ${gap}`));
  }
  return gaps;
}

/** `xorpd` with a needless REX.W prefix. */
const HASHLINK_ZERO = /unhandled instruction bytes: 0x66 0x4[89A-F] 0xF 0x57/;

function failureIn(log: string, hasEnd: boolean): string | undefined {
  if (HASHLINK_ZERO.test(log))
    return "has an instruction that Valgrind does not know, which HashLink's JIT writes for the float 0. Compile the Haxe to C, and count that.";
  if (/unhandled instruction|Unrecognised instruction/.test(log))
    return "has an instruction that Valgrind does not know. Build it for a plainer processor, such as with -mcpu=x86_64_v3.";
  const crash =
    /terminating with default action of signal \d+ \((SIG(SEGV|ABRT|BUS|ILL|FPE|TRAP))\)/.exec(log);
  if (crash) return `crashed with ${crash[1]}, before the end of its work.`;
  if (hasEnd) return undefined;
  if (/unhandled dwarf2|DWARF2 reader/.test(log))
    return "has debug information that Valgrind cannot read. Use a newer Valgrind, or for Zig a release mode.";
  const failure = /^(?:==\d+== )?[Vv]algrind: +(.*)/m.exec(log)?.[1];
  const how = failure ? `made Valgrind fail (${failure})` : "was killed, or outlived the command";
  return `${how}, so its counts are missing.`;
}
