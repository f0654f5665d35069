// Where the options of a running process put its inspector, read from the places that Node.js reads.
import { fileOptions, optionsIn, wordsOf } from "../launch/node-args.js";
import { argumentsOf, folderOf, variableOf } from "../procfs.js";

export interface InspectorOptions {
  readonly host: string;
  readonly opensAtStart: boolean;
  /** Whether it tells over HTTP the id that a connection needs. */
  readonly publishesId: boolean;
}

/** A process that has set its title has no command line left, and its code can move the inspector. */
export function inspectorOptions(pid: number): InspectorOptions {
  const args = argumentsOf(pid);
  // If it has changed its folder, `PWD` may be the earlier one.
  const found = [folderOf(pid), variableOf(pid, "PWD") ?? "/"].map((folder) =>
    fileOptions(args, folder),
  );
  const { envFile, config } = found.find((each) => each.envFile || each.config) ?? found[0];
  const variable = variableOf(pid, "NODE_OPTIONS") ?? envFile;
  const options = { host: "127.0.0.1", opensAtStart: false, publishesId: true };
  for (const [name, value] of [wordsOf(config), wordsOf(variable), args].flatMap(optionsIn)) {
    if (/^--inspect(-brk(-node)?|-wait)?$/.test(name)) options.opensAtStart = true;
    if (name === "--inspect-publish-uid") options.publishesId = value.split(",").includes("http");
    else if (/^--(inspect(-brk(-node)?|-wait|-port)?|debug-port)$/.test(name)) {
      // It is PORT, HOST or HOST:PORT.
      options.host = value.replace(/(^|:)\d*$/, "") || options.host;
    }
  }
  return options;
}
