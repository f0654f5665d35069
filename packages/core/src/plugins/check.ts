import { ProfpipeError } from "../errors.js";
import type { Exporter } from "./exporter.js";
import type { Importer } from "./importer.js";
import type { OperatorPlugin } from "./operator.js";
import { API_VERSION } from "./options.js";
import type { ReducerPlugin } from "./reducer.js";
import type { SourcePlugin } from "./source.js";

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

export type Role = "source" | "importer" | "operator" | "reducer" | "exporter";

/** Any plugin. Each role is told by its functions. */
export type Plugin =
  SourcePlugin<never> | Importer | OperatorPlugin<never> | ReducerPlugin<never> | Exporter;

const MARKS: readonly (readonly [Role, marks: readonly string[]])[] = [
  ["exporter", ["export", "accepts"]],
  ["importer", ["read", "detect"]],
  ["operator", ["operator"]],
  ["reducer", ["report"]],
  ["source", ["open"]],
];
const STAGES: readonly unknown[] = [undefined, "events", "stacks", "values"];

/** A plugin's role. Throws an error that names the plugin unless this core can run it. */
export function roleOf(value: unknown): Role {
  if (typeof value === "function") checkPlugin(value, "plugin", []);
  const [role, marks] =
    MARKS.find(([, keys]) => keys.some((key) => key in Object(value))) ??
    refuse(
      "this is not a source, an importer, an operator, a reducer or an exporter",
      "They have the function open, read, operator, report and export, in that order.",
    );
  if (role === "exporter") assertExporter(value);
  else checkPlugin(value, role, marks);
  const { name, stage } = value as Shape;
  if (role === "operator" && !STAGES.includes(stage)) {
    refuse(`the "stage" of the operator "${String(name)}" must be events, stacks or values`);
  }
  if (role !== "exporter" && role !== "importer" && !/^[a-z][a-z0-9-]+$/.test(String(name))) {
    refuse(
      `the name of the ${role} "${String(name)}" needs two or more lower-case letters, digits or dashes`,
    );
  }
  return role;
}

function checkPlugin(value: unknown, role: string, methods: readonly string[]): Shape {
  const one = `${/^[aeio]/.test(role) ? "an" : "a"} ${role}`;
  if (typeof value === "function") {
    refuse(`expected ${one}, but got the function ${value.name}`, `Call it: ${value.name}().`);
  }
  if (typeof value !== "object" || value === null) {
    refuse(`expected ${one} object, but got ${String(value)}`);
  }
  const plugin = value as Shape;
  if (typeof plugin.name !== "string" || plugin.name === "") refuse(`${one} has no "name"`);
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
