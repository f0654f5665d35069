import { isBuiltin } from "node:module";
import { ProfpipeError } from "@profpipe/core";

export interface PluginName {
  /** As npm knows it: `@acme/profpipe-importer-massif`. */
  readonly package: string;
  /** Without the scope: `profpipe-importer-massif`. */
  readonly folder: string;
  /** As `--format` takes it: `massif`. */
  readonly format: string;
}

const PACKAGE = /^(?:@[a-z0-9][a-z0-9._-]*\/)?([a-z0-9][a-z0-9._-]*)$/;
const LONGEST = 214;
/** npm refuses the first, and a package cannot share a name with what it is used with. */
const RESERVED = /^(node_modules|profpipe|rxjs|typescript|@profpipe\/(core|testing))$/;

/** @param taken - The formats that exist, with which the plugin could never be loaded. */
export function parsePluginName(name: string, taken: readonly string[]): PluginName {
  const folder = name.length <= LONGEST ? PACKAGE.exec(name)?.[1] : undefined;
  if (folder === undefined) {
    throw new ProfpipeError("usage", `"${name}" is not a name for an npm package`, {
      hint: "Use lower-case letters, digits and dashes, as in massif or @acme/profpipe-importer-massif. To choose the folder, give --dir.",
    });
  }
  const format = folder.replace(/^(profpipe-)?((importer|plugin)-)?(?=[a-z0-9])/, "");
  if (taken.includes(format)) {
    throw new ProfpipeError("usage", `there is a format "${format}" already`, {
      hint: `Choose another name, such as my-${format}.`,
    });
  }
  if (RESERVED.test(name) || isBuiltin(name)) {
    throw new ProfpipeError("usage", `the package name "${name}" is taken`, {
      hint: `Choose another, such as profpipe-importer-${format}.`,
    });
  }
  return { package: name, folder, format };
}
