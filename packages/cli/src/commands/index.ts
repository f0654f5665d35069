import { ProfpipeError } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import type { CommandDefinition } from "../command.js";
import { check, checkCommand } from "./check.js";
import { reportCommand } from "./report.js";

interface CommandEntry {
  readonly name: string;
  readonly summary: string;
  /** Only the command that runs is loaded, to keep the start quick. */
  readonly load: () => Promise<CommandDefinition>;
}

/** The command for `profpipe FILE`. */
export const DEFAULT_COMMAND = "summary";

/** The commands that make no report of a capture. */
const TOOLS: readonly CommandEntry[] = [
  {
    name: "record",
    summary: "run a Node.js or Julia program, and capture its profile",
    load: async () => (await import("./record.js")).command,
  },
  {
    name: "formats",
    summary: "the formats at hand, and how to capture each",
    load: async () => (await import("./formats.js")).command,
  },
  {
    name: "new-plugin",
    summary: "start a plugin of your own",
    load: async () => (await import("./new-plugin.js")).command,
  },
];

/** A command for each reducer, and the tools. */
export function commandsOf(preset: Preset): CommandEntry[] {
  const reports = preset.reducers.map((reducer): CommandEntry => {
    const { name, description = "" } = reducer;
    if (name === "help" || TOOLS.some((tool) => tool.name === name)) {
      throw new ProfpipeError("plugin", `the name of the reducer "${name}" is taken by a command`, {
        hint: "Rename it.",
      });
    }
    const load = async (): Promise<CommandDefinition> =>
      reducer === check ? checkCommand(preset) : reportCommand(reducer, preset);
    return { name, summary: description, load };
  });
  return [...reports, ...TOOLS];
}
