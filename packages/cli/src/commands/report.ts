import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  type Exporter,
  ProfpipeError,
  type Query,
  type QueryOptions,
  type ReducerPlugin,
  type Report,
} from "@profpipe/core";
import { givesVerdict, parseDumpName, quoted } from "@profpipe/core/internal";
import type { Preset } from "@profpipe/preset";
import { lastValueFrom, type Observable } from "rxjs";
import { type CommandDefinition, type ExitStatus, FAILED } from "../command.js";
import { byExtension, emit, refuseTerminal } from "../emit.js";
import { addReportFlags } from "../flags/flags.js";
import type { Session } from "../session.js";

export type ReportFlags = Query & { readonly output?: string };

/** What becomes of a command's reports. */
type Finish = (
  session: Session<ReportFlags>,
  reports: Observable<Report>,
  exporter: Exporter,
) => Promise<ExitStatus | void>;

/** What a command adds to its report. */
interface Extension {
  /** Flags of its own, which `queryOf` takes out. */
  readonly options?: QueryOptions;
  readonly queryOf?: (flags: Query) => Query;
  readonly finish?: Finish;
}

/** The command for a reducer: it turns flags into a query, and the preset does the rest. */
export function reportCommand(
  reducer: ReducerPlugin,
  preset: Preset,
  { options, queryOf = (flags) => flags, finish = printer(reducer) }: Extension = {},
): CommandDefinition<ReportFlags> {
  const { name, description = "", details = description, examples = [] } = reducer;
  const declared = preset.optionsOf(name);
  const positional = declared.find((option) => option.positional);
  const fileOptions = declared.filter(({ type }) => type === "file");
  return {
    arguments: `${reducer.arguments ?? "<file...>"} ${positional?.argument ?? ""}`.trim(),
    description: details,
    examples,
    addFlags: (command, plugins) => addReportFlags(command, reducer, plugins, { own: options }),
    async run(session, args) {
      const { output, json, ...flags } = session.flags;
      const named = positional ? args.slice(0, 1) : args;
      const files = reducer.everyThread
        ? await Promise.all(named.map(dumpsIn))
        : named.map(filesIn);
      const takesProfile = declared.some(({ name }) => name === "allocations");
      const allocations = takesProfile && (await recordedWith(files.flat()));
      const word = positional && { [positional.name]: args.at(1) };
      const to = json ? "json" : (flags.to ?? byExtension(preset.exporters, output ?? "")?.name);
      const hasLayout = declared.some(({ name, layout }) => layout && flags[name]);
      const isForViewer = reducer.kinds?.[0] === "stacks" && !hasLayout;
      if (isForViewer && to === undefined) throw noFormat(name, preset, output);
      const given = fileOptions.filter(({ name }) => flags[name] !== undefined);
      const further = new Map(given.map(({ name }) => [name, filesIn(String(flags[name]))]));
      // For a report, a folder stands for its files here as it does among the inputs.
      const lists = given.flatMap(({ name, shared }) =>
        shared ? [] : [[name, further.get(name)] as const],
      );
      const query = queryOf({
        ...(allocations && { allocations }),
        ...flags,
        ...word,
        ...Object.fromEntries(lists),
        report: name,
        to: to ?? "text",
      });
      const exporter = preset.exporterOf(query) as Exporter;
      refuseTerminal(exporter, output);
      for (const file of [...files, ...further.values()].flat()) claimInput(session, file);
      return (isForViewer ? handOver : finish)(session, session.run(files, query), exporter);
    },
  };
}

function printer(reducer: ReducerPlugin): Finish {
  return async (session, reports, exporter) => {
    const report = await lastValueFrom(reports);
    const { plugin = [] } = session.flags as { readonly plugin?: readonly string[] };
    const plugins = plugin.map((name) => ` --plugin ${quoted(name)}`).join("");
    const next = report.next?.map((command) => command + plugins);
    await emit(session, next ? { ...report, next } : report, exporter);
    return givesVerdict(reducer, session.flags) && (report as { passed?: boolean }).passed !== true
      ? FAILED
      : 0;
  };
}

/** Writes for another viewer, and says how to go on. */
const handOver: Finish = async (session, reports, exporter) => {
  const report = await lastValueFrom(reports);
  const { output = "-" } = session.flags;
  // Most formats of stacks have no place for a note.
  if (report.kind === "stacks") report.notes?.forEach((note) => session.tell(note));
  await emit(session, report, exporter);
  if (output === "-" || !process.stderr.isTTY) return;
  session.tell(`Wrote ${output}. ${exporter.howToOpen?.(output) ?? ""}`.trim());
};

/** A folder stands for the files in it, in the order of their numbers, or for its store. */
export function filesIn(path: string): string[] {
  const isFile = (name: string): boolean =>
    statSync(join(path, name), { throwIfNoEntry: false })?.isFile() === true;
  if (path === "-" || !existsSync(path) || !statSync(path).isDirectory()) return [path];
  // A store that has lost its marker is still one, and then says so.
  const hasTables = ["captures", "stacks", "frames"].every((name) => existsSync(join(path, name)));
  if (isFile("profpipe-store.json") || hasTables) return [`store:${path}`];
  const names = readdirSync(path).filter((name) => !name.startsWith(".") && isFile(name));
  if (names.length === 0)
    throw new ProfpipeError("unreadable", "the folder has no files", { source: path });
  return names
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => join(path, name));
}

/** As {@link filesIn}, but the folder of a recording stands for the heap dumps of all its threads. */
export async function dumpsIn(path: string): Promise<string[]> {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
  const { listDumps } = await import("@profpipe/record");
  const dumps = (await listDumps(path)).flat();
  const ours = [...dumps, await recordedWith(dumps)];
  const hasOthers = readdirSync(path, { withFileTypes: true }).some(
    (entry) =>
      entry.isFile() && !entry.name.startsWith(".") && !ours.includes(join(path, entry.name)),
  );
  return dumps.length > 0 && !hasOthers ? dumps : filesIn(path);
}

/** The allocation profile that `record` has put beside these dumps, if any. */
async function recordedWith(files: readonly string[]): Promise<string | undefined> {
  const dump = files.find(parseDumpName);
  return dump && (await import("@profpipe/record")).allocationsBeside(dump);
}

/** The path by which a file that was redirected to standard input can be recognised. */
const STANDARD_INPUT = "/dev/stdin";

/** Notes that a file is read, so that no output replaces it. */
function claimInput({ inputs }: Session, file: string): void {
  const path = file === "-" ? STANDARD_INPUT : file;
  if (path === STANDARD_INPUT && inputs.includes(path)) {
    throw new ProfpipeError("usage", "standard input can be read only once");
  }
  inputs.push(path);
}

function noFormat(command: string, { exporters }: Preset, output?: string): ProfpipeError {
  const endings = exporters.flatMap(({ accepts, extensions = [] }) =>
    accepts.includes("stacks") ? extensions.slice(0, 1) : [],
  );
  const reason =
    output === undefined
      ? `${command} needs -o FILE or --to FORMAT`
      : `cannot tell the format from the name ${output}`;
  const hint = `End the name with ${endings.join(", ")}; or give --to.`;
  return new ProfpipeError("usage", reason, { hint });
}
