// The member `profpipe`, which profpipe.h adds to a dump. docs/reference/luau.md has its layout.

export interface Extras {
  /** A closure's address, and the names of those of its upvalues that hold objects. */
  readonly upvalues: readonly (readonly [address: string, names: readonly string[]])[];
  /** As in a profpipe log, both are numbered from 1. */
  readonly frames: readonly (readonly [
    name: string,
    file: string,
    defined: number,
    line: number,
  ])[];
  readonly stacks: readonly (readonly [parent: number, frame: number])[];
  /** How many blocks a sample stands for. It has an address where Luau tells that. */
  readonly samples: readonly (readonly [
    stack: number,
    size: number,
    weight: number,
    address?: string,
  ])[];
}

export function parseExtras(given: unknown, fail: (reason: string) => never): Extras {
  const damaged = (): never => fail('the member "profpipe" is damaged');
  const value = Object(given) as Record<string, unknown>;
  if (value.version !== 1)
    fail(`a later profpipe.h wrote this dump (version ${Number(value.version)})`);

  function rows<Row>(key: string, isSound: (row: unknown[], i: number) => boolean): Row[] {
    const { [key]: list = [] } = value;
    const isList =
      Array.isArray(list) && list.every((row, i) => Array.isArray(row) && isSound(row, i));
    return isList ? (list as Row[]) : damaged();
  }
  const isText = (each: unknown): boolean => typeof each === "string";
  const isAddress = (each: unknown): boolean =>
    isText(each) && /^(0x)?[\da-f]{1,16}$/i.test(String(each));
  const isUpTo = (each: unknown, most: number = Number.MAX_SAFE_INTEGER): boolean =>
    Number.isInteger(each) && Number(each) >= 0 && Number(each) <= most;

  const upvalues = rows<Extras["upvalues"][number]>(
    "upvalues",
    ([address, names]) => isAddress(address) && Array.isArray(names) && names.every(isText),
  );
  const frames = rows<Extras["frames"][number]>(
    "frames",
    ([name, file, defined, line]) =>
      isText(name) && isText(file) && isUpTo(defined) && isUpTo(line),
  );
  const stacks = rows<Extras["stacks"][number]>(
    "stacks",
    ([parent, frame], i) => isUpTo(parent, i) && frame !== 0 && isUpTo(frame, frames.length),
  );
  const samples = rows<Extras["samples"][number]>(
    "samples",
    ([stack, size, weight, address = "0"]) =>
      isUpTo(stack, stacks.length) && isUpTo(size) && isUpTo(weight) && isAddress(address),
  );
  return { upvalues, frames, stacks, samples };
}
