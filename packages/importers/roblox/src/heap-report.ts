import {
  type Importer,
  type Input,
  type JsonReader,
  metrics,
  type Output,
  type Sample,
} from "@profpipe/core";
import { runtime } from "./runtime.js";
import { amountOf, type Entry, type Fields, fieldsOf, readEntry, textOf, weigh } from "./tree.js";

/** Options of {@link robloxHeap}. */
export interface RobloxHeapOptions {
  /** Reads this table in place of the tree. The report does not say how the two relate. */
  readonly breakdown?: "type" | "category" | "userdata";
}

const BREAKDOWNS = {
  type: "TagBreakdown",
  category: "MemcatBreakdown",
  userdata: "UserdataBreakdown",
};

/** As in `Module @ReplicatedStorage.Inventory`. */
const SCRIPT = /^[A-Za-z]+ @/;

interface HeapReport {
  version?: unknown;
  graph?: Entry[];
  readonly tables: Map<string, Fields[]>;
}

/**
 * Reads the report of Roblox's `HeapProfilerService`: the live bytes on each path from the registry,
 * or by type, memory category or userdata class.
 *
 * @example
 * ```ts
 * read("heap.json", robloxHeap({ breakdown: "category" })).pipe(flat());
 * ```
 */
export function robloxHeap({ breakdown }: RobloxHeapOptions = {}): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "roblox-heap",
    runtime,
    description: "A Luau heap report of Roblox's HeapProfilerService",
    howToCapture:
      "From a plugin, save the text that HeapProfilerService:ServerRequestDataAsync() returns.",
    options: {
      breakdown: {
        type: "string",
        description:
          "read this table of a Roblox heap report in place of its tree (default: that of --by)",
        choices: Object.keys(BREAKDOWNS),
        value: breakdown,
        follows: "by",
      },
    },
    detect: ({ text }) =>
      /^[ \t]*\{/m.test(text) &&
      (/"(?:Tag|Memcat|Userdata)Breakdown"\s*:/.test(text) ||
        (/"Graph"\s*:\s*\{/.test(text) && /"TotalSize"\s*:/.test(text))),
    async read(input, out, options) {
      const report: HeapReport = { tables: new Map() };
      let isWhole = true;
      try {
        await readReport(input.json(), report);
      } catch (error) {
        out.recover(error);
        isWhole = false;
      }
      const { version = 1 } = report;
      if (version !== 1)
        input.fail(`the report has the "Version" ${JSON.stringify(version)}, and profpipe reads 1`);
      const label = options.string("breakdown") as RobloxHeapOptions["breakdown"];
      const lacks = (key: string): never[] =>
        isWhole ? input.fail(`the report has no "${key}"`) : [];
      if (label)
        emitTable(
          report.tables.get(BREAKDOWNS[label]) ?? lacks(BREAKDOWNS[label]),
          label,
          input,
          out,
        );
      else emitGraph(report.graph ?? lacks("Graph"), isWhole, input, out);
    },
  };
}

/** The service puts it under "Report", and the Developer Console keeps it bare. */
function readReport(json: JsonReader, report: HeapReport): Promise<void> {
  return json.members(async (key) => {
    if (key === "Report") await readReport(json, report);
    if (key === "Version") report.version = await json.value();
    if (key === "Graph") await readEntry(json, (report.graph = []));
    if (!Object.values(BREAKDOWNS).includes(key)) return;
    const rows: Fields[] = [];
    report.tables.set(key, rows);
    await json.values((row) => rows.push(fieldsOf(row)));
  });
}

function emitTable(rows: readonly Fields[], label: string, input: Input, out: Output): void {
  const capture = out.begin({ metrics: [metrics.liveBytes, metrics.liveCount] });
  for (const { Name, Size, Count } of rows) {
    const name = textOf(Name);
    capture.sample({
      stack: out.stack([out.frame({ func: { name } })]),
      labels: out.labels({ [label]: name }),
      values: [amountOf(Size, "Size", input), amountOf(Count, "Count", input)],
    });
  }
}

function emitGraph(entries: readonly Entry[], isWhole: boolean, input: Input, out: Output): void {
  const amount = ({ fields }: Entry, key: string): number | undefined =>
    isWhole || fields.has(key) ? amountOf(fields.get(key), key, input) : undefined;
  const nodes = entries.map((entry) => {
    const [name, source] = ["Name", "Source"].map((key) => textOf(entry.fields.get(key)));
    // Whatever is not a function or a script goes by the key under which a table has it.
    const isCode = name === "" || source !== "" || SCRIPT.test(name);
    const func = { name: isCode ? name : out.key(name), ...sourceOf(source) };
    return { parent: entry.parent, func, total: amount(entry, "TotalSize") };
  });
  const weights = weigh(nodes, out);
  const capture = out.begin({ metrics: [metrics.liveBytes] });
  const unlisted = out.frame({ func: { name: "(not listed)" } });
  let overdrawn = 0;
  weights.forEach(({ stack, rest }, node) => {
    const self = amount(entries[node], "Size") ?? 0;
    if (self > 0) capture.sample({ stack, values: [self] });
    // Both the size and the total then stay as the report states them.
    if (rest > self) capture.sample({ stack: out.push(stack, unlisted), values: [rest - self] });
    if (rest < self && nodes[node].total !== undefined) overdrawn++;
  });
  if (overdrawn > 0) {
    out.warn(
      "inconsistent",
      `${overdrawn} total(s) are less than their parts, which are shown instead`,
    );
  }
}

/** Without the line, which is a number of its own, a function is known again when it has moved. */
function sourceOf(source: string): { file: string; line: number } {
  const [, file = source, line = 0] = /^(.*):(\d{1,9})$/s.exec(source) ?? [];
  return { file, line: Number(line) };
}
