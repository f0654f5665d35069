import { EdgeKind, type FrameInit } from "@profpipe/core";
import { isShared, type Owner } from "../owners.js";
import type { PathGroup } from "../paths/groups.js";
import { skipPlumbing } from "../paths/machinery.js";
import {
  baseFor,
  NO_PATH,
  parseTitle,
  shorten,
  spell,
  type Spelling,
  stepText,
} from "../paths/step.js";

/** Names an owner `players: table`, with its holder's path or, for a closure, its source as the file. */
export function createFrameNamer(): (owner: Owner) => FrameInit {
  const spellings = new Map<PathGroup | undefined, Spelling>();

  /** A path without line numbers or marks of repetition, which two dumps need not agree on. */
  function holderPath({ holder, step: last }: PathGroup): string {
    const pending: PathGroup[] = [];
    for (let group = holder; group?.holder && !spellings.has(group); group = group.holder) {
      pending.push(group);
    }
    for (const group of pending.reverse()) {
      const step = { ...group.step, title: parseTitle(group.step.title).name, repeats: false };
      spellings.set(group, spell(spellings.get(group.holder) ?? NO_PATH, step));
    }
    const spelling = spellings.get(holder) ?? NO_PATH;
    if (last.kind === EdgeKind.globals) return "";
    return (last.kind === EdgeKind.internal && spelling.scope) || baseFor(spelling, last);
  }

  return (owner) => {
    const { group } = owner;
    const title = parseTitle(group.step.title);
    // Every function refers to the globals, which makes them no more shared than a root is.
    const shared = isShared(owner) && group.step.kind !== EdgeKind.globals;
    const reference = (shared ? containerName(group) : "") + stepText(group.step);
    const what = shorten(title.name || group.step.class);
    const name = reference === "" || reference === what ? what : `${reference}: ${what}`;
    return {
      func: {
        name: shared ? `${name} (shared)` : name,
        file: title.file ?? holderPath(group),
        line: title.line,
      },
    };
  };
}

/** Shared entries are not drawn below their container, so a bare `[*]` would say nothing. */
function containerName({ step, holder }: PathGroup): string {
  return holder && step.kind === EdgeKind.element ? stepText(skipPlumbing(holder).step) : "";
}
