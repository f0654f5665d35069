import { existsSync } from "node:fs";
import { isProfpipeError, printable } from "@profpipe/core";
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import type { CommandDefinition, ExitStatus } from "./command.js";
import { type CommandEntry, COMMANDS, DEFAULT_COMMAND } from "./commands/index.js";
import type { Flags } from "./flags/flags.js";
import { reclaimFileFromOwn } from "./flags/own.js";
import { loadPlugins, type Plugins } from "./plugins/plugins.js";
import { createSession } from "./session.js";
import { watchStandardStreams } from "./terminal/streams.js";

const UNUSABLE = 2;

const EXAMPLES: CommandDefinition["examples"] = [
  ["profile.out", "what matters in this file"],
  ["top track.dump --by line", "the lines that allocate most"],
  ["convert app.cpuprofile -o cpu.html", "a flame graph"],
  ["leaks before.json after.json", "what grows, and who holds it"],
  ["top --help", "a command's flags and examples"],
];

/** Runs a command line, and never throws. */
export async function run(argv: readonly string[]): Promise<ExitStatus> {
  const assertWritten = watchStandardStreams();
  try {
    const status = await dispatch(withCommandFirst(argv)).catch(statusOfUsage);
    await assertWritten();
    return status;
  } catch (error) {
    process.stderr.write(`profpipe: ${describe(error)}\n`);
    return UNUSABLE;
  }
}

/** Commander throws when it has shown the help or a usage error. */
function statusOfUsage(error: unknown): ExitStatus {
  if (!(error instanceof CommanderError)) throw error;
  return error.exitCode === 0 ? 0 : UNUSABLE;
}

async function dispatch(argv: readonly string[]): Promise<ExitStatus> {
  const program = new Command("profpipe")
    .usage("[command] FILE... [flags]")
    .description(
      `${manifest.description}.\nFormats are recognised by content; - is standard input.`,
    )
    .version(manifest.version)
    .addHelpText("after", examplesText(EXAMPLES))
    .configureOutput({
      outputError: (message, write) => write(message.replace(/^error/, "profpipe")),
    })
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();

  let status: ExitStatus = 0;
  const wanted = argv[0] === "help" ? argv[1] : argv[0];
  for (const entry of COMMANDS) {
    const command = program.command(entry.name).summary(entry.summary);
    if (entry.name === wanted) await define(command, entry, argv, (result) => (status = result));
  }
  await program.parseAsync(argv, { from: "user" });
  return status;
}

async function define(
  command: Command,
  entry: CommandEntry,
  argv: readonly string[],
  onDone: (status: ExitStatus) => void,
): Promise<void> {
  const { command: definition } = await entry.load();
  // Plugins declare flags, so they are loaded before the flags are parsed.
  const plugins: Plugins = await loadPlugins(argv, entry.writesStacks ?? false);
  command
    .arguments(definition.arguments)
    .description(definition.description)
    .addHelpText("after", examplesText(definition.examples))
    .showHelpAfterError(`See: profpipe ${entry.name} --help`);
  definition.addFlags(command, plugins);
  reclaimFileFromOwn(command);
  command.action(async () => {
    const session = createSession(command.opts<Flags>(), plugins);
    try {
      onDone((await definition.run(session, command.args)) ?? 0);
    } finally {
      session.end();
    }
  });
}

/** `profpipe FILE` means `profpipe summary FILE`; a mistyped command is left for Commander. */
function withCommandFirst(argv: readonly string[]): readonly string[] {
  const isCommand = (word: string): boolean => COMMANDS.some(({ name }) => name === word);
  const [first = "--help"] = argv;
  if (argv.length === 0 || isCommand(first) || /^(help|--help|-h|--version|-V)$/.test(first)) {
    return argv;
  }
  // Flags may come before the command, as in `profpipe --plugin x formats`.
  const at = first.startsWith("--") ? argv.findIndex(isCommand) : -1;
  if (at > 0) return [argv[at], ...argv.toSpliced(at, 1)];
  return /^[a-z][a-z-]*$/.test(first) && !existsSync(first) ? argv : [DEFAULT_COMMAND, ...argv];
}

function examplesText(examples: CommandDefinition["examples"]): string {
  const lines = examples.map(([line, purpose]) => `  # ${purpose}\n  profpipe ${line}`);
  return `\nExamples:\n${lines.join("\n")}`;
}

function describe(error: unknown): string {
  const showStack = Boolean(process.env.PROFPIPE_DEBUG);
  if (isProfpipeError(error)) {
    const { message, hint, cause } = error;
    const fault = hint ? message.slice(0, -hint.length - 1) : message;
    const stack = showStack && cause instanceof Error ? [cause.stack] : [];
    return [printable(fault), ...(hint ? [printable(hint)] : []), ...stack].join("\n");
  }
  if (showStack && error instanceof Error) return String(error.stack);
  return `unexpected error: ${printable(String(error))}\nSet PROFPIPE_DEBUG=1 to see where it arose.`;
}
