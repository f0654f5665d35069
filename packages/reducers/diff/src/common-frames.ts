import {
  checkMemory,
  Column,
  createStackTable,
  formatName,
  type Frame,
  type FrameId,
  type FrameKey,
  type Func,
  perPrefixId,
  prefixesOf,
  type Stack,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";
import type { Moved } from "./diff-report.js";
import { pairFunctions } from "./pair-functions.js";
import type { Sighting } from "./survey.js";

type Translate = (stack: Stack) => Stack;

/**
 * Translates the stacks of both runs into one table, in which a paired function has the name and
 * line of the second run. Frames keep their executing lines only if `key` asks for them.
 */
export function commonFrames(
  before: readonly Sighting[],
  after: readonly Sighting[],
  key: FrameKey,
  scale: number,
): { translators: [before: Translate, after: Translate]; moved: Moved[] } {
  const table = createStackTable();
  function baseOf({ func, frame: { internal, displayPath } }: Sighting): Frame {
    checkMemory();
    return table.frame({ func, internal, displayPath });
  }

  const bases = new Map<Func, Frame>(after.map((now) => [now.func, baseOf(now)]));
  const taken = new Set([...bases.values()].map(({ func }) => func));
  const partners = pairFunctions(before, after, scale);
  const earlierBases = new Map<Func, Frame>();
  for (const old of before) {
    const partner = partners.get(old.func);
    let base = baseOf(partner ?? old);
    // It has gone, and another function has inherited its name and line.
    if (!partner && taken.has(base.func)) {
      base = table.frame({ ...base, func: { ...old.func, name: `${formatName(old.func)} (old)` } });
    }
    earlierBases.set(old.func, base);
  }

  const into = prefixesOf(table);
  function translator(known: Map<Func, Frame>): Translate {
    // By the id of a run's frame: that of its translation, plus one.
    const translated = new Column(Int32Array);
    const idOf = perPrefixId(EMPTY_STACK, (parent, frame, from, id) => {
      const own = from.frameIdOf(id);
      translated.extend(own + 1);
      translated.data[own] ||=
        table.frame(withDetail(known.get(frame.func) ?? frame, frame, key)).id + 1;
      return into.push(parent, (translated.data[own] - 1) as FrameId);
    });
    return (stack) => into.stackOf(idOf(stack), stack?.depth);
  }
  const moved = [...earlierBases]
    .map(([was, { func }]): Moved => ({ before: was, after: func }))
    .filter(
      ({ before: a, after: b }) => a.name !== b.name || a.line !== b.line || a.column !== b.column,
    );
  return { translators: [translator(earlierBases), translator(bases)], moved };
}

function withDetail(base: Frame, frame: Frame, key: FrameKey): Frame {
  if (key !== "line" && key !== "frame") return base;
  // Lines move with their function, where both runs say where that is defined.
  const isDefined = base.func.line > 0 && frame.func.line > 0 && frame.line > 0;
  const line = isDefined ? frame.line + base.func.line - frame.func.line : frame.line;
  const detail = key === "frame" ? { ...frame, address: undefined } : base;
  return base.table.frame({ ...detail, func: base.func, line });
}
