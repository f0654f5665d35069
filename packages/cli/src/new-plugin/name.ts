import { isBuiltin } from "node:module";
import { ProfpipeError, type Role } from "@profpipe/core";

/** For each role, what a plugin's name becomes, and a command line that uses it. */
export const ROLES: Record<Role, { noun: string; use: (name: string) => string }> = {
  source: { noun: "source", use: (name) => `top ${name}:new` },
  importer: { noun: "format", use: () => "top fixtures/sample.txt" },
  operator: { noun: "flag", use: (name) => `top FILE --${name} PREFIX` },
  reducer: { noun: "command", use: (name) => `${name} FILE` },
  exporter: { noun: "format", use: (name) => `top FILE --to ${name}` },
};

export interface PluginName {
  /** As npm knows it: `@acme/profpipe-importer-massif`. */
  readonly package: string;
  /** Without the scope: `profpipe-importer-massif`. */
  readonly folder: string;
  /** The plugin's own, which names its format, flag, command or addresses: `massif`. */
  readonly format: string;
  readonly role: Role;
}

const PACKAGE = /^(?:@[a-z0-9][a-z0-9._-]*\/)?([a-z0-9][a-z0-9._-]*)$/;
const PREFIX = RegExp(`^(?:profpipe-)?(?:(${Object.keys(ROLES).join("|")})-|plugin-)?(?=[a-z0-9])`);
const LONGEST = 214;
/** npm refuses the first, and a package cannot share a name with what it is used with. */
const RESERVED = /^(node_modules|profpipe|rxjs|typescript|@profpipe\/(core|testing))$/;

/**
 * @param given - By default the role that the name has in it, or else importer.
 * @param takenBy - The names that exist, with which a plugin could never be loaded.
 */
export function parsePluginName(
  name: string,
  given: Role | undefined,
  takenBy: (role: Role) => readonly string[],
): PluginName {
  const folder = name.length <= LONGEST ? PACKAGE.exec(name)?.[1] : undefined;
  if (folder === undefined) {
    throw new ProfpipeError("usage", `"${name}" is not a name for an npm package`, {
      hint: "Use lower-case letters, digits and dashes, as in massif or @acme/profpipe-importer-massif. To choose the folder, give --dir.",
    });
  }
  const [prefix, named] = PREFIX.exec(folder) ?? [""];
  const format = folder.slice(prefix.length);
  const role = given ?? (named as Role | undefined) ?? "importer";
  const { noun } = ROLES[role];
  if (noun !== "format" && !/^(?!no-)[a-z]([a-z0-9]|-[a-z])+$/.test(format)) {
    throw new ProfpipeError("usage", `"${format}" cannot be the name of a ${noun}`, {
      hint: "Use words of lower-case letters and digits with dashes between them, as in drop-gc.",
    });
  }
  if (takenBy(role).includes(format)) {
    throw new ProfpipeError("usage", `there is a ${noun} "${format}" already`, {
      hint: `Choose another name, such as my-${format}.`,
    });
  }
  if (RESERVED.test(name) || isBuiltin(name)) {
    throw new ProfpipeError("usage", `the package name "${name}" is taken`, {
      hint: `Choose another, such as profpipe-${role}-${format}.`,
    });
  }
  return { package: name, folder, format, role };
}
