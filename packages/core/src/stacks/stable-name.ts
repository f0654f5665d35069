/**
 * The numbers that compilers count closures with, which change when one is added further up, and
 * load addresses, which change with every run.
 */
const SERIAL_NUMBERS: readonly (readonly [names: RegExp, numbers: RegExp])[] = [
  // ./game(update+0x4ff) [0x55e1f69b345b], as the C library prints a backtrace
  [/ \[0x[\da-f]+\]$/, /(?<=\[)0x[\da-f]+(?=\]$)/],
  // #12, #12#13, #sort#4, #main##0, var"#12#13", {closure#0}
  [/^#|var"#|\{closure#/, /(?<=#)\d+/g],
  // World.~step.0
  [/(^|\.)~/, /(?<=\.)\d+$/],
  // fun$12, lambda$main$0
  [/\b(fun|lambda)\$/, /(?<=\$)\d+\b/g],
  // main.serve.func1, main.serve.func1.2, main.serve.gowrap1
  [/\.(func|gowrap|deferwrap)\d/, /(?<=\.|\.func|\.gowrap|\.deferwrap)\d+(?=\.|$)/g],
  // print__anon_2381, grow__func_109, Parser__struct_77
  [
    /__(anon|func|struct|enum|union|opaque)_\d/,
    /(?<=__(?:anon|func|struct|enum|union|opaque)_)\d+/g,
  ],
  // onTick (game.lua:12), as a heap names a closure
  [/:\d+\)/, /(?<=:)\d+(?=\))/g],
];

/**
 * A name with `N` for the serial numbers in it, to match two builds by: `#12#13` gives `#N#N`. It
 * guesses, for captures whose importer does not know the runtime.
 */
export function stableName(name: string): string {
  const rule = SERIAL_NUMBERS.find(([names]) => names.test(name));
  return rule ? name.replace(rule[1], "N") : name;
}
