import { createRowIndex, type Frame, PairIndex, perFrame } from "@profpipe/core";

/** Julia's two modes: `flat` folds the program's frames, and `flatc` internal ones as well. */
export type JuliaMode = "flat" | "flatc";

/** In the result of {@link FindRepeats}: the frame is met for the first time, or is not folded. */
export const FRESH = -1;

/**
 * For each of a stack's frames, outermost first: the index of the earlier frame that it repeats,
 * or {@link FRESH}. Folding puts a repeat where that earlier frame went, and carries on from there.
 */
export type FindRepeats = (frames: readonly Frame[], byAddress: boolean) => number[];

/**
 * Frames are compared whole, with their line. By address, what is compared is a call: a real frame
 * with the frames inlined into it, of which the innermost says whether it is internal.
 */
export function createRepeatFinder(mode: JuliaMode): FindRepeats {
  const rowOf = createRowIndex("frame");
  const keyOfCall = createCallIndex(rowOf);
  // By key. An entry counts only if it has the current stack's number, so nothing is ever cleared.
  const firstIndex: number[] = [];
  const metIn: number[] = [];
  let stackNumber = 0;

  return (frames, byAddress) => {
    const repeats: number[] = [];
    stackNumber++;
    for (let start = 0, end = 1; start < frames.length; start = end++) {
      while (byAddress && !endsCall(frames, end - 1)) end++;
      let first = FRESH;
      if (mode === "flatc" || !frames[end - 1].internal) {
        const key = byAddress ? keyOfCall(frames, start, end) : rowOf(frames[start]);
        while (metIn.length <= key) firstIndex[metIn.push(0) - 1] = FRESH;
        if (metIn[key] === stackNumber) first = firstIndex[key];
        else firstIndex[key] = start;
        metIn[key] = stackNumber;
      }
      for (let i = start; i < end; i++) repeats.push(first === FRESH ? FRESH : first + i - start);
    }
    return repeats;
  };
}

/** False when the next frame was inlined into this one, and so shares its address. */
export function endsCall(frames: readonly Frame[], index: number): boolean {
  const next = frames.at(index + 1);
  return !next?.inlined || next.address === undefined || next.address !== frames[index].address;
}

/** Numbers calls by address and frames both, since a source may give no address, or 0 for all. */
function createCallIndex(
  rowOf: (frame: Frame) => number,
): (frames: readonly Frame[], start: number, end: number) => number {
  const addresses = new Map<string | undefined, number>();
  const addressOf = perFrame(({ address }) => {
    if (!addresses.has(address)) addresses.set(address, addresses.size);
    return addresses.get(address) as number;
  });
  const chains = new PairIndex();
  return (frames, start, end) => {
    // Negative, to differ from the number of any chain.
    let chain = ~addressOf(frames[start]);
    for (let i = start; i < end; i++) chain = chains.intern(chain, rowOf(frames[i]));
    return chain;
  };
}
