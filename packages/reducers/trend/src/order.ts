import type { Point } from "./points.js";

/** Such as `12`, `v1.10.2` and `2.0.0-rc1+build5`: the prefix, the numbers and a pre-release. */
const VERSION = /^(\D{0,12})(\d+(?:\.\d+)*)(?:-([^+]+))?(?:\+.*)?$/;
/** `1.10` is no decimal that anyone writes. */
const DECIMAL = /^-?\d+(\.\d*[1-9])?$/;
/** The hash of a commit may be all digits, and has no order even then. */
const HASH = /commit|sha\d*$|hash|^(git.?)?rev(ision)?$/i;

/** The points as numbers or versions, if they all are. */
export function inOwnOrder(points: readonly Point[], label: string): Point[] | undefined {
  if (HASH.test(label) && points.some(({ name }) => /^[\da-f]{7,}$/i.test(name))) return undefined;
  if (!/release|version|build|tag/i.test(label) && points.every(({ name }) => DECIMAL.test(name))) {
    return points.toSorted((a, b) => Number(a.name) - Number(b.name));
  }
  const versions = points.flatMap((point) => {
    const [, prefix, numbers, early = ""] = VERSION.exec(point.name) ?? [];
    return numbers ? { point, prefix, numbers, early } : [];
  });
  const prefixes = new Set(versions.map(({ prefix }) => prefix.replace(/^v$/, "")));
  if (versions.length < points.length || prefixes.size > 1) return undefined;
  const { compare } = new Intl.Collator("en", { numeric: true });
  // What `git describe` adds, as in 1.2-5-g4be1c0d, comes after the release. A pre-release comes before.
  const rank = (early: string): number => (/^\d+-g[\da-f]+/.test(early) ? 1 : early ? -1 : 0);
  return versions
    .sort(
      (a, b) =>
        compare(a.numbers, b.numbers) || rank(a.early) - rank(b.early) || compare(a.early, b.early),
    )
    .map(({ point }) => point);
}
