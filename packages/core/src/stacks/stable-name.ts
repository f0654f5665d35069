/**
 * The numbers that compilers count closures with, which change when one is added further up, and
 * load addresses, which change with every run.
 */
const SERIAL_NUMBERS: Record<Naming, readonly [names: RegExp, numbers: RegExp]> = {
  // ./game(update+0x4ff) [0x55e1f69b345b], as the C library prints a backtrace
  backtrace: [/ \[0x[\da-f]+\]$/, /(?<=\[)0x[\da-f]+(?=\]$)/],
  // #12, #12#13, #sort#4, #main##0, var"#12#13", and Rust's {closure#0}
  julia: [/^#|var"#|\{closure#/, /(?<=#)\d+/g],
  // World.~step.0
  haxe: [/(^|\.)~/, /(?<=\.)\d+$/],
  // fun$12, lambda$main$0
  lambda: [/\b(fun|lambda)\$/, /(?<=\$)\d+\b/g],
  // main.serve.func1, main.serve.func1.2, main.serve.gowrap1
  go: [/\.(func|gowrap|deferwrap)\d/, /(?<=\.|\.func|\.gowrap|\.deferwrap)\d+(?=\.|$)/g],
  // print__anon_2381, grow__func_109, Parser__struct_77
  zig: [
    /__(anon|func|struct|enum|union|opaque)_\d/,
    /(?<=__(?:anon|func|struct|enum|union|opaque)_)\d+/g,
  ],
  // onTick (game.lua:12), as a heap names a closure
  line: [/:\d+\)/, /(?<=:)\d+(?=\))/g],
};

/** A way in which a runtime numbers names. */
type Naming = "backtrace" | "julia" | "haxe" | "lambda" | "go" | "zig" | "line";

const EVERY_NAMING = Object.keys(SERIAL_NUMBERS) as Naming[];

/** {@link stableName} for a runtime whose namings are known. The first that fits is applied. */
export function stableNameBy(namings: readonly Naming[], name: string): string {
  const naming = namings.find((each) => SERIAL_NUMBERS[each][0].test(name));
  return naming ? name.replace(SERIAL_NUMBERS[naming][1], "N") : name;
}

/**
 * A name with `N` for the serial numbers in it, to match two builds by: `#12#13` gives `#N#N`. It
 * guesses, for captures whose importer does not know the runtime.
 */
export function stableName(name: string): string {
  return stableNameBy(EVERY_NAMING, name);
}
