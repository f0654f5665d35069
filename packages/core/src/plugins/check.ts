import { ProfpipeError } from "../errors.js";
import type { Exporter } from "./exporter.js";
import type { Importer } from "./importer.js";
import { API_VERSION } from "./options.js";

type Shape = Readonly<Record<string, unknown>>;

const OPTION_TYPES: readonly unknown[] = ["string", "number", "flag", "file"];

/** Throws an error that names the plugin unless `value` is an importer that this core can run. */
export function assertImporter(value: unknown): asserts value is Importer {
  checkPlugin(value, "importer", ["detect", "read"]);
}

/** Throws an error that names the plugin unless `value` is an exporter that this core can run. */
export function assertExporter(value: unknown): asserts value is Exporter {
  const plugin = checkPlugin(value, "exporter", ["export"]);
  if (!Array.isArray(plugin.accepts) || plugin.accepts.length === 0) {
    refuse(`the exporter "${String(plugin.name)}" does not list the reports that it "accepts"`);
  }
}

function checkPlugin(value: unknown, role: string, methods: readonly string[]): Shape {
  if (typeof value === "function") {
    refuse(`expected an ${role}, but got the function ${value.name}`, `Call it: ${value.name}().`);
  }
  if (typeof value !== "object" || value === null) {
    refuse(`expected an ${role} object, but got ${String(value)}`);
  }
  const plugin = value as Shape;
  if (typeof plugin.name !== "string" || plugin.name === "") refuse(`an ${role} has no "name"`);
  const who = `the ${role} "${plugin.name}"`;
  if (plugin.apiVersion === undefined) {
    refuse(`${who} has no "apiVersion"`, `Give it apiVersion: ${API_VERSION}.`);
  }
  if (plugin.apiVersion !== API_VERSION) {
    refuse(
      `${who} has the API version ${JSON.stringify(plugin.apiVersion)}, but this profpipe runs version ${API_VERSION}`,
      "Use releases of the plugin and of profpipe that match.",
    );
  }
  for (const method of methods) {
    if (typeof plugin[method] !== "function") refuse(`${who} has no "${method}" function`);
  }
  for (const [name, spec] of Object.entries(plugin.options ?? {})) {
    if (!OPTION_TYPES.includes((spec as Shape | null)?.type)) {
      refuse(`the option "${name}" of ${who} needs a type: ${OPTION_TYPES.join(", ")}`);
    }
  }
  return plugin;
}

function refuse(reason: string, hint?: string): never {
  throw new ProfpipeError("plugin", reason, { hint });
}
