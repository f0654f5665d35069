import { ProfpipeError } from "@profpipe/core";
import type { Preset } from "@profpipe/preset";
import { check } from "@profpipe/reports";
import { type CommandDefinition, TOOL_NAMES } from "../command.js";
import { checkCommand } from "./check.js";
import { reportCommand } from "./report.js";

interface CommandEntry {
  readonly summary: string;
  /** Only the command that runs is loaded, to keep the start quick. */
  readonly load: () => CommandDefinition | Promise<CommandDefinition>;
}

/** Commander brings `help`. */
const TOOLS: Readonly<Record<Exclude<(typeof TOOL_NAMES)[number], "help">, CommandEntry>> = {
  view: {
    summary: "explore captures in the browser",
    load: async () => (await import("./view.js")).command,
  },
  record: {
    summary: "capture a profile or heap dumps of a program, and summarise them",
    load: async () => (await import("./record.js")).command,
  },
  store: {
    summary: "keep many captures, in a folder or in ClickHouse",
    load: async () => (await import("./store.js")).command,
  },
  formats: {
    summary: "the formats at hand, and how to capture each",
    load: async () => (await import("./formats.js")).command,
  },
  "new-plugin": {
    summary: "start a plugin of your own",
    load: async () => (await import("./new-plugin.js")).command,
  },
};

/** A command for each reducer, and the tools. */
export function commandsOf(preset: Preset): Map<string, CommandEntry> {
  const reports = preset.reducers.map((reducer): [string, CommandEntry] => {
    const { name, description: summary = "" } = reducer;
    if (TOOL_NAMES.some((tool) => tool === name)) {
      const reason = `the name of the reducer "${name}" is taken by a command`;
      throw new ProfpipeError("plugin", reason, { hint: "Rename it." });
    }
    const load = (): CommandDefinition =>
      reducer === (check as object) ? checkCommand(preset) : reportCommand(reducer, preset);
    return [name, { summary, load }];
  });
  return new Map([...reports, ...Object.entries(TOOLS)]);
}
