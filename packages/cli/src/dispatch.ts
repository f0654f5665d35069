import { existsSync } from "node:fs";
import type { Plugin } from "@profpipe/core";
import { redactUrls } from "@profpipe/core/internal";
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { commandsOf } from "./commands/index.js";
import { type CommandDefinition, type ExitStatus, type Plugins, UNUSABLE } from "./command.js";
import { reclaimFileFromOwn } from "./flags/own.js";
import { loadPlugins, splitPluginFlags } from "./plugins/load.js";
import { Session } from "./session.js";

const EXAMPLES: CommandDefinition["examples"] = [
  ["profile.out", "what matters in this file"],
  ["top track.dump --by line", "the lines that allocate most"],
  ["view app.cpuprofile", "flame graph, timeline and source, in the browser"],
  ["leaks before.json after.json", "what grows, and who holds it"],
  ["top --help", "a command's flags and examples"],
];

/** Finds the command that the words name, and runs it. */
export async function dispatch(words: readonly string[], given: Plugin[]): Promise<ExitStatus> {
  // Plugins bring commands and flags, so they are loaded before anything is parsed.
  const [modules, others] = splitPluginFlags(words);
  const plugins = await loadPlugins(given, modules);
  const commands = commandsOf(plugins);
  const argv = withCommandFirst(others, (word) => commands.has(word));
  const program = new Command("profpipe")
    .usage("[command] FILE... [flags]")
    .description(
      `${manifest.description}.\nFormats are recognised by content; - is standard input.`,
    )
    .version(manifest.version)
    .addHelpText("after", examplesText(EXAMPLES))
    .configureOutput({
      outputError: (message, write) => write(redactUrls(message.replace(/^error/, "profpipe"))),
    })
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();

  let status: ExitStatus = 0;
  const wanted = argv[0] === "help" ? argv[1] : argv[0];
  for (const [name, { summary, load }] of commands) {
    const command = program.command(name).summary(summary);
    if (name !== wanted) continue;
    const definition = await load();
    define(command, definition, plugins);
    command.action(async () => {
      const session = new Session(command.opts(), plugins);
      status = (await definition.run(session, command.args).finally(() => session.end())) ?? 0;
    });
  }
  try {
    await program.parseAsync(argv, { from: "user" });
    return status;
  } catch (error) {
    // Commander throws when it has shown the help or a usage error.
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? 0 : UNUSABLE;
  }
}

function define(command: Command, definition: CommandDefinition, plugins: Plugins): void {
  command
    .arguments(definition.arguments)
    .description(definition.description)
    .addHelpText("after", examplesText(definition.examples))
    .showHelpAfterError(`See: profpipe ${command.name()} --help`);
  definition.addFlags(command, plugins);
  reclaimFileFromOwn(command);
}

/** `profpipe FILE` means `profpipe summary FILE`; a mistyped command is left for Commander. */
function withCommandFirst(argv: string[], isCommand: (word: string) => boolean): string[] {
  const [first = "--help"] = argv;
  if (isCommand(first) || /^(help|--help|-h|--version|-V)$/.test(first)) return argv;
  // Flags may come before the command, as in `profpipe --json formats`.
  const at = first.startsWith("--") ? argv.findIndex(isCommand) : -1;
  if (at > 0) return [argv[at], ...argv.toSpliced(at, 1)];
  return /^[a-z][a-z-]*$/.test(first) && !existsSync(first) ? argv : ["summary", ...argv];
}

function examplesText(examples: CommandDefinition["examples"]): string {
  const lines = examples.map(([line, purpose]) => `  # ${purpose}\n  profpipe ${line}`);
  return lines.length === 0 ? "" : `\nExamples:\n${lines.join("\n")}`;
}
