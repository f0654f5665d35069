import { unwritable } from "@profpipe/core";

/**
 * Keeps a failed write from ending the process with a stack trace. The function returned throws if
 * standard output has lost something. A reader such as `head` may leave early, which is no fault.
 */
export function watchStandardStreams(): () => Promise<void> {
  let failure: NodeJS.ErrnoException | undefined;
  process.stdout.on("error", (error: Error) => (failure ??= error));
  process.stderr.on("error", () => {});
  return async () => {
    // A stream reports an error on a later tick than the write.
    await new Promise((resolve) => setImmediate(resolve));
    if (failure === undefined || failure.code === "EPIPE") return;
    throw unwritable("(output stream)", failure);
  };
}
