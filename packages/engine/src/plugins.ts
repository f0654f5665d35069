import {
  type Exporter,
  type Head,
  type Importer,
  type OperatorPlugin,
  type Plugin,
  ProfpipeError,
  type ReducerPlugin,
  type Role,
  roleOf,
  type SourcePlugin,
} from "@profpipe/core";
import { demangler } from "@profpipe/demangle";
import { chromeTrace } from "@profpipe/importer-chrome";
import { foldedImporter } from "@profpipe/importer-folded";
import { hashlink } from "@profpipe/importer-hashlink";
import { julia } from "@profpipe/importer-julia";
import { logImporter } from "@profpipe/importer-log";
import { luau } from "@profpipe/importer-luau";
import { perfScript } from "@profpipe/importer-perf";
import { pprofImporter } from "@profpipe/importer-pprof";
import { roblox } from "@profpipe/importer-roblox";
import { speedscopeImporter } from "@profpipe/importer-speedscope";
import { v8 } from "@profpipe/importer-v8";
import { zig } from "@profpipe/importer-zig";
import { isPacked } from "./identify.js";
import { OPERATORS } from "./operators.js";
import { callers } from "./reports/callers.js";
import { convert } from "./reports/convert.js";
import { diff } from "./reports/diff.js";
import { leaks, retained, why } from "./reports/heap.js";
import { info } from "./reports/info.js";
import { ledger } from "./reports/ledger.js";
import { source } from "./reports/source.js";
import { summary } from "./reports/summary.js";
import { timeline } from "./reports/timeline.js";
import { top } from "./reports/top.js";
import { tree } from "./reports/tree.js";
import { trend } from "./reports/trend.js";
import { withStyles } from "./styles/styles.js";

/** The plugins at hand, by role: the built-in ones and those that were added. */
export interface Plugins {
  readonly sources: readonly SourcePlugin[];
  readonly importers: readonly Importer[];
  /** In the order in which they run. */
  readonly operators: readonly OperatorPlugin[];
  readonly reducers: readonly ReducerPlugin[];
  readonly exporters: readonly Exporter[];
}

const STAGES = ["events", "stacks", "values"];
/** A plugin written for 1.0 may have an option such as `from`, and keeps it. */
const YIELDING = ["time"];

export function register(added: readonly Plugin[], exporters: readonly Exporter[]): Plugins {
  function theirs<P extends Plugin>(role: Role, ours: readonly P[]): P[] {
    const plugins = added.filter((plugin) => roleOf(plugin) === role) as P[];
    for (const [i, { name }] of plugins.entries()) {
      const rival = [...ours, ...plugins.slice(0, i)].find((each) => each.name === name);
      if (!rival) continue;
      const owner = ours.includes(rival) ? "profpipe itself" : "another plugin";
      const hint = "Rename it, or load only one of the two.";
      throw new ProfpipeError("plugin", `the name "${name}" is taken by ${owner}`, { hint });
    }
    return plugins;
  }

  const ofRuntimes: Importer[] = [luau(), roblox(), hashlink(), julia(), zig(), v8()].flat();
  const ofAny = [
    chromeTrace(),
    perfScript({ demangler }),
    logImporter(),
    pprofImporter({ demangler }),
    speedscopeImporter(),
    foldedImporter(),
  ];
  const importers = [...ofRuntimes, ...ofAny];
  const reducers = [
    summary,
    info,
    top,
    tree,
    source,
    callers,
    timeline,
    retained,
    why,
    leaks,
    ledger,
    convert,
    diff,
    trend,
  ];
  const theirImporters = theirs("importer", importers);
  const theirExporters = theirs("exporter", exporters);
  const taken = new Set(
    [...theirImporters, ...theirExporters].flatMap(({ options = {} }) => Object.keys(options)),
  );
  const keepsOptions = ({ name, options = {} }: OperatorPlugin): boolean =>
    !YIELDING.includes(name) || !Object.keys(options).some((option) => taken.has(option));
  const operators = [...theirs("operator", OPERATORS), ...OPERATORS.filter(keepsOptions)];
  const rank = ({ stage = "stacks" }: OperatorPlugin): number => STAGES.indexOf(stage);
  return {
    sources: theirs<SourcePlugin>("source", []),
    importers: [...importers.map((each) => yieldingTo(theirImporters, each)), ...theirImporters],
    operators: operators.sort((a, b) => rank(a) - rank(b)),
    reducers: [...reducers.map(withStyles), ...theirs<ReducerPlugin>("reducer", reducers)],
    exporters: [...exporters, ...theirExporters],
  };
}

/** Ours take neither an archive nor a file that a plugin of the user's is sure of, whatever it holds. */
function yieldingTo(theirs: readonly Importer[], ours: Importer): Importer {
  const isClaimed = (head: Head): boolean =>
    isPacked(head) || theirs.some((each) => isSure(each, head));
  return { ...ours, detect: (head) => !isClaimed(head) && ours.detect(head) };
}

function isSure(importer: Importer, head: Head): boolean {
  try {
    return importer.detect(head) === true;
  } catch {
    // It throws again in its own turn, and is then the one that the error names.
    return false;
  }
}
