import { type Plugin, printable, type Progress, type Warning } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import { createProgressBar } from "./terminal/progress.js";

export interface Plugins {
  readonly preset: Preset;
  /** What the user named to load this plugin; `undefined` for one of ours. */
  moduleOf(plugin: Plugin | undefined): string | undefined;
}

/** One run of a command: its flags and plugins, and its voice on standard error. */
export interface Session<F extends object = object> {
  readonly flags: F;
  readonly preset: Preset;
  /** The paths that were read, none of which an output may replace. */
  readonly inputs: string[];
  /** Prints a warning, once. */
  readonly warn: (warning: Warning) => void;
  /** Prints a line that is no result, such as where a file went. */
  readonly tell: (message: string) => void;
  readonly showProgress: (progress: Progress) => void;
  /** Takes the progress bar off the screen. */
  readonly clearProgress: () => void;
  end(): void;
}

/** A thousand files tend to have the same fault a thousand times. */
const MOST_WARNINGS_OF_A_KIND = 10;

export function createSession<F extends object>(flags: F, preset: Preset): Session<F> {
  const bar = createProgressBar(process.stderr);
  const said = new Set<string>();
  const counts = new Map<string, number>();

  function tell(message: string): void {
    bar.clear();
    process.stderr.write(`${printable(message)}\n`);
  }

  return {
    flags,
    preset,
    inputs: [],
    tell,
    warn({ code, message, source }) {
      const line = `warning: ${source === undefined ? "" : `${source}: `}${message}`;
      if (said.has(line)) return;
      said.add(line);
      const count = (counts.get(code) ?? 0) + 1;
      counts.set(code, count);
      if (count <= MOST_WARNINGS_OF_A_KIND) tell(line);
    },
    showProgress: bar.show,
    clearProgress: bar.clear,
    end() {
      bar.clear();
      for (const [code, count] of counts) {
        const more = count - MOST_WARNINGS_OF_A_KIND;
        if (more > 0) tell(`warning: and ${more} more of the kind "${code}"`);
      }
    },
  };
}
