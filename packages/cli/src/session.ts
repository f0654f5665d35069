import { printable, type Query, type Report, type Warning } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import { type Observable, tap } from "rxjs";
import { spell } from "./flags/spell.js";
import { createProgressBar } from "./terminal/progress.js";

/** A thousand files tend to have the same fault a thousand times. */
const MOST_WARNINGS_OF_A_KIND = 10;

/** One run of a command: its flags and plugins, and its voice on standard error. */
export class Session<F extends object = object> {
  readonly flags: F;
  readonly preset: Preset;
  /** The paths that were read, none of which an output may replace. */
  readonly inputs: string[] = [];
  readonly #bar = createProgressBar(process.stderr);
  readonly #warnings = new Map<string, Set<string>>();

  constructor(flags: F, preset: Preset) {
    this.flags = flags;
    this.preset = preset;
  }

  /** Runs a query, with a progress bar until it gives a report. */
  run(files: readonly (string | readonly string[])[], query: Query): Observable<Report> {
    const onWarning = (warning: Warning): void => this.warn(warning);
    const options = { onWarning, onProgress: this.#bar.show, spell };
    return this.preset.run(files, query, options).pipe(tap<Report>(this.#bar.clear));
  }

  /** Shows how far some work is, from 0 to 1, until the next line is printed. */
  progress(share: number, text: string): void {
    this.#bar.showShare(share, text);
  }

  /** Prints a line that is no result, such as where a file went. */
  tell(message: string): void {
    this.#bar.clear();
    process.stderr.write(`${printable(message)}\n`);
  }

  /** Prints a warning, once. */
  warn({ code, message, source }: Warning): void {
    const line = `warning: ${source === undefined ? "" : `${source}: `}${message}`;
    const said = this.#warnings.get(code) ?? new Set();
    if (!said.has(line) && said.size < MOST_WARNINGS_OF_A_KIND) this.tell(line);
    this.#warnings.set(code, said.add(line));
  }

  end(): void {
    this.#bar.clear();
    for (const [code, { size }] of this.#warnings) {
      const more = size - MOST_WARNINGS_OF_A_KIND;
      if (more > 0) this.tell(`warning: and ${more} more of the kind "${code}"`);
    }
  }
}
