// What core takes from a host that is not Node.js, such as a browser.
import { ProfpipeError } from "../errors.js";
import type * as node from "../node/platform.js";

export { gunzip } from "./gunzip.js";

export const openFile: typeof node.openFile = async (path) => refuse(path);
export const standardInput: typeof node.standardInput = () => refuse("-");
export const openFileOutput: typeof node.openFileOutput = async (path) => refuse(path);
export const draftFile: typeof node.draftFile = async (path) => refuse(path);
export const openSourceRoot: typeof node.openSourceRoot = () => ({ find: () => undefined });

/** A page cannot ask how much memory it has left. */
export function assertMemoryLeft(): void {}

function refuse(path: string | URL): never {
  throw new ProfpipeError("usage", "files can be opened by name only in Node.js", {
    source: String(path),
    hint: "Read a Blob, a stream or bytes, and write with toBytes().",
  });
}
