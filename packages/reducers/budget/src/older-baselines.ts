// Migrates baselines as they are read. Versions 2 and 3 only lack members that are optional.
import type { Warning, WeightedStack } from "@profpipe/core";
import { isTime } from "@profpipe/core/internal";
import type { Baseline } from "./baseline.js";
import type { Run } from "./run.js";

/** Where a file lacks what it would take to convert its rows, the run is converted to match them. */
interface Migration {
  adapt(run: Run): Run;
  notesOn(run: Run, onWarning?: (warning: Warning) => void): string[];
}

const MIGRATION: unique symbol = Symbol.for("profpipe.migration");

type Migrated = Baseline & { readonly [MIGRATION]?: Migration };

export function migrationOf(baseline: Migrated | undefined): Migration | undefined {
  return baseline?.[MIGRATION];
}

export function migrate(baseline: Baseline, version: number): Baseline {
  const { metric, unit, sections, source } = baseline;
  if (version > 1 || !isTime({ name: metric, unit })) return baseline;
  const hadIdle = sections.some(({ rows }) => rows.some(({ name }) => name === "(idle)"));
  const migration: Migration = {
    adapt: asInVersion1,
    notesOn({ idle, idleWeight }, onWarning) {
      if (idle !== "excluded" || (idleWeight === 0 && !hadIdle)) return [];
      const message =
        "the baseline includes idle time, so growth is measured with idle time too, which can hide " +
        "more work. Save the baseline again to compare busy time.";
      onWarning?.({ code: "idle-baseline", message, source });
      return ["Growth is measured with idle time, as the baseline was saved."];
    },
  };
  return { ...baseline, [MIGRATION]: migration } as Migrated;
}

/**
 * A run of time as version 1 measured it: with idle time, without V8's executing lines, and with
 * Julia's collector and compiler as `running`.
 */
function asInVersion1(run: Run): Run {
  const isFrom = (formats: RegExp): boolean =>
    run.origins.every(({ format }) => formats.test(format));
  const [isV8, isJulia] = [/^(v8-cpuprofile|live-cpu)$/, /^julia-/].map(isFrom);
  function asRead(entry: WeightedStack): WeightedStack {
    const { stack, labels } = entry;
    if (isV8 && stack) {
      const { table, func } = stack.frame;
      return { ...entry, stack: table.push(stack.parent, table.frame({ func })) };
    }
    const wasRunning = isJulia && (labels.state === "gc" || labels.state === "compiling");
    return wasRunning ? { ...entry, labels: { ...labels, state: "running" } } : entry;
  }
  const sections = run.withIdle.map((stacks) => ({
    ...stacks,
    entries: stacks.entries.map(asRead),
  }));
  return { ...run, sections, idle: "included" };
}
