/** What to record. A setting that is undefined was not given: the runtime has its own default. */
export interface Recording {
  readonly mode: "cpu" | "allocations";
  /** Where the program is to write the capture: an absolute, temporary path. */
  readonly capture: string;
  /** CPU samples a second. */
  readonly frequency?: number;
  /** The fraction of allocations to record. */
  readonly sampleRate?: number;
  /** The mean number of bytes from one sampled allocation to the next. */
  readonly sampleBytes?: number;
}

/** How to start the program so that it records itself. */
export interface Launch {
  readonly args: readonly string[];
  /** Added to our own environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** Opens a pipe as descriptor 3, which gets a line `SIGNAL MILLISECONDS` for each signal. */
  readonly hearsOfSignals?: boolean;
}

/** A language whose programs `profpipe record` can run. */
export interface Runtime {
  readonly name: string;
  /** Matches the name of its executable, without folder and `.exe`. */
  readonly executable: RegExp;
  /** The ending of a capture's name, for each mode. */
  readonly extensions: Readonly<Record<Recording["mode"], string>>;
  /** The one of the two ways to sample allocations that it has. */
  readonly allocationFlag: "--sample-rate" | "--sample-bytes";
  /** True when `launch` leaves the arguments alone, so that it suits a script with a `#!` line. */
  readonly runsScripts?: boolean;
  /** Takes the arguments after the executable. Throws a usage error if it cannot record them. */
  launch(args: readonly string[], recording: Recording): Launch;
}
