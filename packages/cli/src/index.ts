import { isProfpipeError, type Plugin, printable } from "@profpipe/core";
import { redactUrls, respelled } from "@profpipe/core/internal";
import { UNUSABLE } from "./command.js";
import { dispatch } from "./dispatch.js";
import { spell } from "./flags/spell.js";
import { watchStandardStreams } from "./terminal/streams.js";

export interface RunOptions {
  /** Sources, importers, operators, reducers and exporters to offer beside profpipe's own. */
  readonly plugins?: readonly object[];
}

/**
 * Runs a command line on this process's standard streams, and gives its exit status. It never throws.
 *
 * @example
 * ```ts
 * process.exitCode = await run(process.argv.slice(2), { plugins: [myImporter()] });
 * ```
 */
export async function run(
  argv: readonly string[],
  { plugins = [] }: RunOptions = {},
): Promise<number> {
  const assertWritten = watchStandardStreams();
  try {
    const status = await dispatch(argv, plugins as Plugin[]);
    await assertWritten();
    return status;
  } catch (error) {
    process.stderr.write(`profpipe: ${describe(respelled(error, spell))}\n`);
    return UNUSABLE;
  }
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
  return `unexpected error: ${printable(redactUrls(String(error)))}\nSet PROFPIPE_DEBUG=1 to see where it arose.`;
}
