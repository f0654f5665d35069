import {
  type Exporter,
  type Head,
  type Identify,
  type Importer,
  type OperatorPlugin,
  type Plugin,
  ProfpipeError,
  type ReducerPlugin,
  type Role,
  roleOf,
  type SourcePlugin,
} from "@profpipe/core";

/** What an engine starts with. Operators of one stage run in the order of the list. */
export interface BuiltIn {
  readonly plugins: readonly Plugin[];
  readonly identify?: Identify;
}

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

export function register(builtIn: readonly Plugin[], added: readonly Plugin[]): Plugins {
  function inRole<P extends Plugin>(role: Role): [ours: P[], theirs: P[]] {
    const [ours, theirs] = [builtIn, added].map(
      (plugins) => plugins.filter((plugin) => roleOf(plugin) === role) as P[],
    );
    for (const [i, { name }] of theirs.entries()) {
      const rival = [...ours, ...theirs.slice(0, i)].find((each) => each.name === name);
      if (!rival) continue;
      const owner = ours.includes(rival) ? "profpipe itself" : "another plugin";
      const hint = "Rename it, or load only one of the two.";
      throw new ProfpipeError("plugin", `the name "${name}" is taken by ${owner}`, { hint });
    }
    return [ours, theirs];
  }

  const [ourImporters, theirImporters] = inRole<Importer>("importer");
  const rank = ({ stage = "stacks" }: OperatorPlugin): number => STAGES.indexOf(stage);
  const operators = inRole<OperatorPlugin>("operator").reverse().flat();
  return {
    sources: inRole<SourcePlugin>("source").flat(),
    importers: [...ourImporters.map((each) => yieldingTo(theirImporters, each)), ...theirImporters],
    operators: operators.sort((a, b) => rank(a) - rank(b)),
    reducers: inRole<ReducerPlugin>("reducer").flat(),
    exporters: inRole<Exporter>("exporter").flat(),
  };
}

/** An importer that takes no file that one of the others is sure of. */
export function yieldingTo(others: readonly Importer[], importer: Importer): Importer {
  const isClaimed = (head: Head): boolean => others.some((each) => isSure(each, head));
  return { ...importer, detect: (head) => !isClaimed(head) && importer.detect(head) };
}

function isSure(importer: Importer, head: Head): boolean {
  try {
    return importer.detect(head) === true;
  } catch {
    // It throws again in its own turn, and is then the one that the error names.
    return false;
  }
}
