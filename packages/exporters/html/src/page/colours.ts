import type { FunctionText } from "../data.js";
import { trendOf } from "./figures.js";
import type { Frame } from "./frames.js";

/** The style sheet turns these into a colour that suits the theme. */
export interface Paint {
  readonly className: string;
  readonly hue?: number;
  /** From 0 to 1. */
  readonly strength?: number;
}

/** Flame colours, then a few cool ones to tell more files apart. Blue is kept for negatives. */
const HUES = [62, 40, 85, 22, 105, 140, 175, 350];

/** The hue follows the file, the weightiest file first, and the shade follows the name. */
export function paintByFile(functions: readonly FunctionText[]): (frame: Frame) => Paint {
  const hues = new Map<string, number>();
  for (const [, , file] of functions) {
    if (file !== "" && !hues.has(file)) hues.set(file, HUES[hues.size % HUES.length]);
  }
  return ({ func, total }) => {
    if (func === undefined) return { className: "neutral" };
    if (total < 0) return { className: "shrank", strength: 0.6 };
    const [name, , file] = functions[func];
    const mixed = hash(name);
    const hue = hues.get(file) ?? 25 + (mixed % 75);
    return { className: "code", hue, strength: ((mixed >>> 8) % 100) / 100 };
  };
}

export function paintByGrowth({ total, totalBefore }: Frame): Paint {
  const change = total - totalBefore;
  const scale = Math.max(Math.abs(total), Math.abs(totalBefore));
  // The root makes a change of a few per cent visible.
  const strength = change === 0 ? 0 : Math.sqrt(Math.min(1, Math.abs(change) / scale));
  return { className: trendOf(change), strength };
}

/** FNV-1a. */
function hash(text: string): number {
  let mixed = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) mixed = Math.imul(mixed ^ text.charCodeAt(i), 0x01000193);
  return mixed >>> 0;
}
