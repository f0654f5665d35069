/** C's `%.Nf`. It rounds an exact tie to even, so 1.0625 is `1.062` where `toFixed` says `1.063`. */
export function fixed(value: number, decimals: number): string {
  // Only a multiple of 2^-(decimals + 1) can end in a 5 at the next place, and one more place
  // then spells it exactly.
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const cut = value.toFixed(decimals + 1).slice(0, decimals === 0 ? -2 : -1);
  return isTie && Number(cut.at(-1)) % 2 === 0 ? cut : value.toFixed(decimals);
}

/** A count as the tools print it. Only scaled data has fractions, and their layouts have none. */
export function whole(value: number): string {
  return String(Math.round(value));
}
