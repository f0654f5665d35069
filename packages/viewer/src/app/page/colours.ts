// The colours of frames. Their lightness stays within narrow ranges, so that a label can be read on any.
import { hash } from "../hash.js";
import type { Box } from "../protocol.js";
import { isNoise } from "./figures.js";

export interface Paint {
  readonly fill: string;
  readonly ink: string;
}

/** The lightness of code, of grey, and of a full change. `ink` goes on the last two. */
const THEMES = {
  light: { tone: 0.87, grey: 0.93, strong: 0.72, ink: "#1f1d1a", dim: "#5c5851" },
  dark: { tone: 0.78, grey: 0.31, strong: 0.5, ink: "#fffdf9", dim: "#bdb8ae" },
};
/** Flame colours, and a few greens to tell more files apart. Blue is kept for what is negative. */
const HUES = [62, 92, 32, 135, 12, 178, 48, 112];
const [GREW, SHRANK, MATCH] = [25, 255, 320];

/** A file keeps its hue for as long as the page is open. */
const hues = new Map<string, number>();

/** Gives the files that have no hue yet theirs, the warmest to the one that fills most. */
export function assignHues(boxes: readonly Box[]): void {
  const areas = new Map<string, number>();
  for (const { figures, width } of boxes) {
    const { file } = figures;
    if (file && !hues.has(file)) areas.set(file, (areas.get(file) ?? 0) + width);
  }
  for (const [file] of [...areas].sort(([, a], [, b]) => b - a))
    hues.set(file, HUES[hues.size % HUES.length]);
}

/** @param isMatch - `undefined` without a search. */
export function paintOf(
  { figures, merged }: Box,
  isDark: boolean,
  isMatch: boolean | undefined,
  isCaller: boolean,
): Paint {
  const { tone, grey, strong, ink, dim } = THEMES[isDark ? "dark" : "light"];
  const colour = (lightness: number, chroma: number, hue: number): Paint => ({
    fill: `oklch(${lightness} ${chroma} ${hue})`,
    ink,
  });
  const neutral = colour(grey, 0.005, 80);
  const bright = (...parts: Parameters<typeof colour>): Paint => ({
    ...colour(...parts),
    ink: THEMES.light.ink,
  });
  if (isMatch) return bright(0.8, 0.14, MATCH);
  if (isMatch === false || merged) return { ...neutral, ink: dim };
  if ("delta" in figures) {
    const { before, after, delta } = figures;
    if (isNoise(figures)) return neutral;
    // The root makes a change of a few per cent visible.
    const strength = Math.sqrt(
      Math.min(1, Math.abs(delta) / Math.max(Math.abs(before), Math.abs(after))),
    );
    return colour(
      grey + (strong - grey) * (0.2 + 0.8 * strength),
      0.03 + 0.13 * strength,
      delta > 0 ? GREW : SHRANK,
    );
  }
  if (isCaller || figures.group) return neutral;
  if (figures.total < 0) return bright(tone, 0.07, SHRANK);
  const own = hash(figures.name);
  const base = hues.get(figures.file ?? "");
  const hue = base === undefined ? 25 + (own % 75) : base - 10 + (own % 21);
  const shade = ((own >>> 8) % 100) / 100;
  return bright(tone + 0.05 * (shade - 0.5), 0.1 - 0.03 * shade, hue);
}
