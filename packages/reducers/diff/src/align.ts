/**
 * The pairs that keep the order of both lists and have the highest sum of scores, which must be
 * positive. This is Needleman and Wunsch's alignment with free gaps, so time and memory follow the
 * product of the lengths.
 */
export function align<T>(
  left: readonly T[],
  right: readonly T[],
  score: (a: T, b: T) => number,
): [T, T][] {
  // best[i * width + j] is the highest sum for what remains from left[i] and right[j] on.
  const width = right.length + 1;
  const best = new Float64Array((left.length + 1) * width);
  const isPair = new Uint8Array(best.length);
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const at = i * width + j;
      const paired = score(left[i], right[j]) + best[at + width + 1];
      best[at] = Math.max(paired, best[at + width], best[at + 1]);
      isPair[at] = Number(best[at] === paired);
    }
  }

  const pairs: [T, T][] = [];
  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    const at = i * width + j;
    if (isPair[at]) pairs.push([left[i++], right[j++]]);
    else if (best[at] === best[at + width]) i++;
    else j++;
  }
  return pairs;
}
