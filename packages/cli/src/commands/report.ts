import {
  type Exporter,
  ProfpipeError,
  type Query,
  type ReducerPlugin,
  type Report,
} from "@profpipe/core";
import type { DeclaredOption, Preset } from "@profpipe/preset";
import { Option } from "commander";
import { lastValueFrom, type Observable } from "rxjs";
import type { CommandDefinition, ExitStatus } from "../command.js";
import { byExtension, emit, refuseTerminal } from "../emit.js";
import { addFlag, addPluginFlag, withoutTwins } from "../flags/flags.js";
import type { Session } from "../session.js";

export type ReportFlags = Query & {
  readonly output?: string;
  readonly to?: string;
  readonly json?: boolean;
};

/** What becomes of a command's reports. */
export type Finish<F extends ReportFlags> = (
  session: Session<F>,
  reports: Observable<Report>,
  exporter: Exporter,
) => Promise<ExitStatus | void>;

const HEADINGS: Readonly<Record<DeclaredOption["group"], string>> = {
  report: "Report:",
  filters: "Filters (a pattern is a regular expression on function and file):",
  output: "Output:",
  input: "Input:",
};

const HOW_TO_OPEN = new Map([
  ["html", (path: string) => `Open ${path} in a browser; it needs no network.`],
  ["pprof", (path: string) => `Open it with: go tool pprof -http=: ${path}`],
  ["speedscope", (path: string) => `Open it with: npx speedscope ${path}`],
]);

/** The command for a reducer: it turns flags into a query, and the preset does the rest. */
export function reportCommand<F extends ReportFlags>(
  reducer: ReducerPlugin,
  preset: Preset,
  finish: Finish<F> = print,
): CommandDefinition<F> {
  const {
    name,
    details,
    description = "",
    examples = [],
    kinds = ["table", "tree", "sections"],
  } = reducer;
  const declared = preset.optionsOf(name);
  const positional = declared.find(({ option }) => option.positional);
  return {
    arguments: `${reducer.arguments ?? "<file...>"} ${positional?.option.argument ?? ""}`.trim(),
    description: details ?? description,
    examples,
    addFlags(command, plugins) {
      const flags = withoutTwins(declared, plugins).filter((each) => each !== positional);
      for (const [group, heading] of Object.entries(HEADINGS)) {
        command.optionsGroup(heading);
        if (group === "output") {
          const formats = preset.exporters.filter(({ accepts }) =>
            accepts.some((kind) => kinds.includes(kind)),
          );
          command
            .option("-o, --output <file>", "write to a file; its ending picks the format")
            .addOption(
              new Option(
                "--to <format>",
                `the format: ${formats.map(({ name }) => name).join(", ")}`,
              ).conflicts("style"),
            )
            .addOption(
              new Option("--json", "exact numbers and every row, for programs").conflicts([
                "to",
                "style",
              ]),
            );
        }
        for (const each of flags)
          if (each.group === group) addFlag(command, each.name, each.option);
      }
      addPluginFlag(command);
    },
    async run(session, args) {
      const { output, json, ...flags } = session.flags;
      const files = positional ? args.slice(0, 1) : args;
      const to = json ? "json" : (flags.to ?? byExtension(preset.exporters, output ?? "")?.name);
      if (to === undefined && kinds[0] === "stacks" && !flags.style)
        throw noFormat(name, preset, output);
      const query: Query = {
        ...flags,
        ...(positional && { [positional.name]: args.at(1) }),
        report: name,
        to: to ?? "text",
      };
      const exporter = preset.exporterOf(query) as Exporter;
      refuseTerminal(exporter, output);
      const fileOptions = new Set(
        declared.flatMap(({ name, option }) => (option.type === "file" ? name : [])),
      );
      for (const file of [...files, ...[...fileOptions].flatMap((name) => query[name] ?? [])])
        claimInput(session, String(file));
      const reports = preset.run(files, query, {
        onWarning: session.warn,
        onProgress: session.showProgress,
      });
      return finish(session, reports, exporter);
    },
  };
}

async function print(
  session: Session<ReportFlags>,
  reports: Observable<Report>,
  exporter: Exporter,
): Promise<void> {
  const report = await lastValueFrom(reports);
  const { output = "-", style } = session.flags;
  const isForViewer = report.kind === "stacks" && !style;
  // Most formats of stacks have no place for a note.
  if (isForViewer) report.notes?.forEach((note) => session.tell(note));
  await emit(session, report, exporter);
  if (isForViewer && output !== "-" && process.stderr.isTTY) {
    session.tell(`Wrote ${output}. ${HOW_TO_OPEN.get(exporter.name)?.(output) ?? ""}`.trim());
  }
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

function noFormat(
  command: string,
  { exporters }: Preset,
  output: string | undefined,
): ProfpipeError {
  const endings = exporters.flatMap(({ accepts, extensions = [] }) =>
    accepts.includes("stacks") ? extensions.slice(0, 1) : [],
  );
  const reason =
    output === undefined
      ? `${command} needs -o FILE or --to FORMAT`
      : `cannot tell the format from the name ${output}`;
  return new ProfpipeError("usage", reason, {
    hint: `End the name with ${endings.join(", ")}; or give --to.`,
  });
}
