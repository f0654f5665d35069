// The colours of frames. A theme has one range of lightness for all, so that its ink can be read on any.
import { hash } from "../hash.js";
import type { Box } from "../protocol.js";
import { isNoise } from "./figures.js";

export interface Paint {
  readonly fill: string;
  readonly ink: string;
}

const THEMES = {
  light: { tone: 0.87, grey: 0.93, strong: 0.72, ink: "#1f1d1a", dim: "#5c5851" },
  dark: { tone: 0.43, grey: 0.31, strong: 0.5, ink: "#fffdf9", dim: "#bdb8ae" },
};
/** Flame colours, and a few greens to tell more files apart. Blue is kept for what is negative. */
const HUES = [62, 92, 32, 135, 12, 178, 48, 112];
const [GREW, SHRANK, MATCH] = [25, 255, 320];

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
  if (isMatch) return colour((tone + strong) / 2, 0.15, MATCH);
  if (isMatch === false) return { ...neutral, ink: dim };
  if (merged) return { ...neutral, ink: dim };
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
  if (figures.total < 0) return colour(tone, 0.07, SHRANK);
  const own = hash(figures.name);
  const hue = figures.file
    ? HUES[hash(figures.file) % HUES.length] - 12 + (own % 25)
    : 25 + (own % 75);
  const shade = ((own >>> 8) % 100) / 100;
  return colour(tone + 0.05 * (shade - 0.5), (isDark ? 0.06 : 0.07) + 0.03 * (1 - shade), hue);
}
