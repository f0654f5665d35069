import type { CallCost, Frame, FrameInit, Output } from "@profpipe/core";
import type { Place, Routine } from "./part.js";

/** The frames at an address of the code that was entered at `entry`, outermost first, or none if they are not known. */
export type Symbolizer = (entry: number, address: number) => readonly FrameInit[];

interface Named {
  readonly func: FrameInit["func"];
  readonly context: string;
  readonly isRecursive: boolean;
  /** Where code without an object was entered, which is all the name that it has. */
  readonly entry: number | undefined;
}

export function costsOf(places: readonly Place[], out: Output, symbolize?: Symbolizer): CallCost[] {
  const routines = new Set(places.flatMap(({ routine, callee }) => [routine, callee ?? routine]));
  const heads = new Set([...routines].map(({ name }) => name.split("'")[0]));
  const names = new Map([...routines].map((routine) => [routine, nameOf(routine, heads)]));
  const namedOf = (routine: Routine): Named => names.get(routine) as Named;

  function framesAt({ func, entry }: Named, address = entry, line = 0): Frame[] {
    const known = entry === undefined ? [] : (symbolize?.(entry, address || entry) ?? []);
    return (known.length > 0 ? known : [{ func, line }]).map((each) => out.frame(each));
  }

  return places.map(({ routine, file, line, address, callee, values }) => {
    const named = namedOf(routine);
    const isInlined = file !== routine.file && file !== "";
    const [frame, ...inlined] = framesAt(named, address, isInlined ? 0 : line);
    // The file does not name an inlined function, so its lines go by the one that they are in.
    if (isInlined) inlined.push(out.frame({ func: { ...named.func, file }, line, inlined: true }));
    const target = callee && namedOf(callee);
    const { context, isRecursive } = named;
    const called = target && { callee: framesAt(target)[0], calleeContext: target.context };
    return { frame, inlined, values, context, isRecursive, ...called };
  });
}

/**
 * `parse'2'read'main` is `parse`, within another call of it, and called from `read`. A name may have
 * apostrophes of its own, so only a level or the name of a function counts.
 */
function nameOf({ object, file, name: full }: Routine, heads: ReadonlySet<string>): Named {
  const pieces = full.split("'");
  const isLevel = (piece: string): boolean => /^\d+$/.test(piece);
  const at = pieces.findIndex((piece, i) => i > 0 && piece && (isLevel(piece) || heads.has(piece)));
  const name = at < 0 ? full : pieces.slice(0, at).join("'");
  return {
    func: { name, file: file || object },
    context: `${object}\n${full}`,
    isRecursive: at > 0 && isLevel(pieces[at]),
    entry: !object && /^0x[\da-f]+$/.test(name) ? Number(name) : undefined,
  };
}
