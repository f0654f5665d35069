/** The rows of `pprof -top` in a unit without decimals, as name -> [flat, cum]. */
export function topRows(text: string) {
  const pattern =
    /^ *(-?\d+)\w* +\S+% +\S+% +(-?\d+)\w* +\S+% {2}(.*?)(?: \((?:partial-)?inline\))?$/gm;
  return new Map([...text.matchAll(pattern)].map(([, flat, cum, name]) => [name, [+flat, +cum]]));
}
