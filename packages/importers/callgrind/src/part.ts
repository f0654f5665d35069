/** A function as the file names it. With `--separate-callers`, its name has its callers too. */
export interface Routine {
  /** The program or library. It and `file` are empty if they are not known. */
  readonly object: string;
  readonly file: string;
  readonly name: string;
}

/** A line of a function with its own cost or, with a `callee`, that of its calls of that. */
export interface Place {
  readonly routine: Routine;
  /** That of the line. It is not the routine's if the code was inlined. */
  readonly file: string;
  readonly line: number;
  /** Only for code without an object, which was compiled as the program ran. Otherwise 0. */
  readonly address: number;
  readonly callee: Routine | undefined;
  calls: number;
  readonly values: number[];
}

/** One dump: a thread, or a stretch of a run. */
export interface Part {
  /** The lines such as `pid:` and `thread:`, and each `desc:` under its own name, such as `Trigger`. */
  readonly header: ReadonlyMap<string, string>;
  readonly events: readonly string[];
  /** The sum of each event. */
  readonly totals: readonly number[];
  readonly places: readonly Place[];
}
