import type { Plugin } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import type { Command } from "commander";
import type { Session } from "./session.js";

/** 0 is done, 1 a failed `check`, 2 wrong usage or unusable input. */
export type ExitStatus = number;
export const FAILED: ExitStatus = 1;
export const UNUSABLE: ExitStatus = 2;

/** The commands that make no report of a capture. No reducer may have one of these names. */
export const TOOL_NAMES = ["view", "record", "store", "formats", "new-plugin", "help"] as const;

export interface Plugins extends Preset {
  /** What the user named to load each plugin. Ours are not here. */
  readonly modules: ReadonlyMap<Plugin | undefined, string>;
}

export interface CommandDefinition<F extends object = object> {
  /** The arguments in Commander's notation, such as `<before> <after>`. */
  readonly arguments: string;
  /** More than the line in the list of commands says. */
  readonly description: string;
  /** Command lines without the leading `profpipe`, each with what it is for. */
  readonly examples: readonly (readonly [line: string, purpose: string])[];
  addFlags(command: Command, plugins: Plugins): void;
  /** Throws a ProfpipeError for wrong usage or unusable input. */
  run(session: Session<F>, args: string[]): Promise<ExitStatus | void>;
}
