import type { FunctionText, Row } from "../data.js";
import { trendOf } from "./figures.js";
import type { Frame } from "./frames.js";

/** The style sheet turns these into a colour that suits the theme. */
export interface Paint {
  readonly className: string;
  readonly hue?: number;
  /** From 0 to 1. */
  readonly strength?: number;
}

/** Flame colours, and a few greens to tell more files apart. Blue is kept for negatives. */
const HUES = [62, 92, 32, 135, 12, 178, 48, 112];

/** The hue follows the file, the weightiest file first, and the shade follows the name. */
export function paintByFile(
  functions: readonly FunctionText[],
  rows: readonly Row[],
): (frame: Frame) => Paint {
  const weights = new Map(functions.map(([, , file]) => [file, 0]));
  for (const [func, , total] of rows) {
    const [, , file] = functions[func];
    weights.set(file, (weights.get(file) ?? 0) + Math.abs(total));
  }
  weights.delete("");
  const weightiest = [...weights].sort(([, a], [, b]) => b - a);
  const hues = new Map(weightiest.map(([file], i) => [file, HUES[i % HUES.length]]));
  return ({ func, total }) => {
    if (func === undefined) return { className: "neutral" };
    if (total < 0) return { className: "shrank", strength: 0.6 };
    const [name, , file] = functions[func];
    const mixed = hash(name);
    const base = hues.get(file);
    const hue = base === undefined ? 25 + (mixed % 75) : base - 8 + (mixed % 17);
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
