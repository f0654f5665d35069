import {
  type Head,
  type Importer,
  type Input,
  metrics,
  type Output,
  type Sample,
  type Stack,
} from "@profpipe/core";
import { runtime } from "./runtime.js";
import {
  amountOf,
  type Entry,
  type Fields,
  fieldsOf,
  readChildren,
  textOf,
  type TreeNode,
  weigh,
} from "./tree.js";

const NANOSECONDS_PER_MICROSECOND = 1000;

/** The members of an export. Version 1 has a tree, and version 2 has three lists. */
interface Export {
  version?: unknown;
  children?: Entry[];
  readonly lists: Map<string, Fields[]>;
}

const LISTS = ["Categories", "Nodes", "Functions"];

/**
 * Reads an export of Roblox's Script Profiler, of version 1 or 2. The outermost frame is the stage
 * of the game's frame, such as `Heartbeat`.
 *
 * @example
 * ```ts
 * read("ScriptProfile.json", robloxCpu()).pipe(flat());
 * ```
 */
export function robloxCpu(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "roblox-cpu",
    runtime,
    description: "An export of Roblox's Script Profiler",
    howToCapture: "In the Developer Console, choose ScriptProfiler, then Start, Stop and Export.",
    whyEmpty: "No script ran on that side, client or server, while the profiler was on.",
    detect,
    async read(input, out) {
      const file: Export = { lists: new Map() };
      let isWhole = true;
      try {
        await readExport(input, file);
      } catch (error) {
        out.recover(error);
        isWhole = false;
      }
      const version = file.version ?? (isWhole ? undefined : file.children ? 1 : 2);
      if (version !== 1 && version !== 2) {
        input.fail(
          `the export has the "Version" ${JSON.stringify(version)}, and profpipe reads 1 and 2`,
        );
      }
      emit(version === 1 ? treeOf(file, isWhole, input) : linkedTree(file, isWhole, input), out);
    },
  };
}

function detect({ text }: Head): boolean {
  const has = (keys: string): boolean => new RegExp(`"(?:${keys})"\\s*:`).test(text);
  if (!/^[ \t]*\{/m.test(text)) return false;
  return has("TotalDuration")
    ? has("Children|Functions|Nodes|NodeIds|SessionStartTime")
    : has("Categories") && has("NodeId|SessionStartTime");
}

async function readExport(input: Input, file: Export): Promise<void> {
  const json = input.json();
  await json.members(async (key) => {
    if (key === "Version") file.version = await json.value();
    if (key === "Children") await readChildren(json, (file.children = []), -1);
    if (!LISTS.includes(key)) return;
    const list: Fields[] = [];
    file.lists.set(key, list);
    await json.values((item) => list.push(fieldsOf(item)));
  });
}

/** Version 1 calls a node `SOURCE,NAME,LINE`, and only a source can have commas. */
function treeOf({ children = [] }: Export, isWhole: boolean, input: Input): TreeNode[] {
  return children.map(({ parent, key, fields }) => {
    const [, file = "", name = key, line = 0] = /^(.*),([^,]*),(-?\d*)$/s.exec(key) ?? [];
    const total = fields.get("TotalDuration");
    return {
      parent,
      func: functionOf(name, file, Number(line)),
      total: total === undefined && !isWhole ? total : amountOf(total, "TotalDuration", input),
    };
  });
}

/** Version 2 refers to nodes and functions by their places, from 1. */
function linkedTree({ lists }: Export, isWhole: boolean, input: Input): TreeNode[] {
  const [categories, nodes, functions] = LISTS.map(
    (key) => lists.get(key) ?? (isWhole ? input.fail(`the export has no "${key}"`) : []),
  );
  function itemOf(list: Fields[], id: unknown, what: string): Fields | undefined {
    const item = typeof id === "number" ? list[id - 1] : undefined;
    return item ?? (isWhole ? input.fail(`there is no ${what} ${JSON.stringify(id)}`) : item);
  }
  const tree: TreeNode[] = [];
  const reached = new Set<Fields>();
  function add(parent: number, id: unknown, func: TreeNode["func"]): void {
    const node = itemOf(nodes, id, "node");
    if (!node) return;
    if (reached.has(node)) input.fail(`node ${String(id)} has two callers`);
    reached.add(node);
    tree.push({ parent, func, total: amountOf(node.TotalDuration, "TotalDuration", input) });
  }

  for (const { Name, NodeId } of categories) add(-1, NodeId, { name: textOf(Name) });
  let parent = 0;
  // The set grows as it is walked, in step with the tree.
  for (const { FunctionIds = [], NodeIds = [] } of reached) {
    if (
      !Array.isArray(FunctionIds) ||
      !Array.isArray(NodeIds) ||
      FunctionIds.length !== NodeIds.length
    ) {
      input.fail('a node must have as many "FunctionIds" as "NodeIds"');
    }
    for (const [i, id] of FunctionIds.entries()) {
      const { Name, Source, Line } = itemOf(functions, id, "function") ?? {
        Name: `(function ${String(id)})`,
      };
      add(parent, NodeIds[i], functionOf(textOf(Name), textOf(Source), Line));
    }
    parent++;
  }
  return tree;
}

function functionOf(name: string, file: string, line: unknown): TreeNode["func"] {
  if (name === "GC" && file === "GC") return { name };
  return { name, file, line: Number.isSafeInteger(line) ? Math.max(0, Number(line)) : 0 };
}

function emit(nodes: readonly TreeNode[], out: Output): void {
  const weights = weigh(nodes, out);
  const capture = out.begin({ metrics: [metrics.time] });
  const [running, collecting] = ["running", "gc"].map((state) => out.labels({ state }));
  const isCollector = (stack: Stack): boolean =>
    stack?.frame.func.name === "GC" && stack.frame.func.file === "";
  for (const { stack, rest } of weights) {
    const time = Math.round(rest * NANOSECONDS_PER_MICROSECOND);
    if (time !== 0)
      capture.sample({ stack, labels: isCollector(stack) ? collecting : running, values: [time] });
  }
  const overdrawn = weights.filter(({ rest }) => rest < 0).length;
  if (overdrawn > 0) {
    out.warn(
      "inconsistent",
      `${overdrawn} call(s) last less than their callees, and so have a negative self time`,
    );
  }
}
