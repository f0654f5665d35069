// Puts the operators that a query asks for behind one another.
import {
  type EventNeeds,
  groupingOf,
  type OperatorContext,
  type OperatorPlugin,
  type ProfileEvent,
  type Query,
  type SourceNeeds,
} from "@profpipe/core";
import {
  asFlag,
  blamed,
  byFirst,
  chain,
  expectLabels,
  warningsAsErrors,
} from "@profpipe/core/internal";
import { catchError, type MonoTypeOperatorFunction } from "rxjs";
import { optionsOfOperator } from "./options.js";

type Step = MonoTypeOperatorFunction<ProfileEvent>;

/** @param given - A query without the defaults of its options. */
export function isAskedFor(plugin: OperatorPlugin, given: Query): boolean {
  const values = Object.keys(optionsOfOperator(plugin)).flatMap((name) => given[name] ?? []);
  return plugin.always === true || values.some((value) => value !== false);
}

/** Gives the operators of one report, as one, for each run that it reads. Bad patterns throw at once. */
export function createFilters(
  plugins: readonly OperatorPlugin[],
  checked: Query,
  given: Query,
  host: Pick<OperatorContext, "onWarning" | "spell" | "verdict">,
): (needs: EventNeeds) => Step {
  /** Which run first gave each warning. */
  const held = new Map<string, EventNeeds>();

  const turnsOn = (plugin: OperatorPlugin): boolean =>
    Object.keys(optionsOfOperator(plugin)).some((name) => given[name] === true);

  return (needs) => {
    const query = { ...checked, ...needs.overrides };
    const { frames, labels } = groupingOf(query.by as string[] | undefined);
    const { stacks = frames !== undefined, strict = false, compared } = needs;

    // A pattern that matches in only one of two runs is no user error: the function is new, or the
    // path is that of one checkout.
    const contextOf = (name: string, stacks: boolean, asked = false): OperatorContext => ({
      ...host,
      stacks,
      asked,
      strict,
      onWarning(warning, subject = warning.message) {
        const key = `${name} ${subject}`;
        if (!held.has(key)) held.set(key, needs);
        const isShown = !compared || warning.source !== undefined || held.get(key) !== needs;
        if (isShown) host.onWarning(warning);
      },
    });
    function onMissing(label: string): void {
      const message = `no event has the label "${label}"; \`profpipe info\` lists those there are`;
      warningsAsErrors(contextOf("by", false)).onWarning({ code: "no-match", message });
    }
    // As early as all labels are there, since a filter may leave only events without one.
    const labelled = plugins.findLastIndex(({ adds }) => adds) + 1;
    const stepsFor = (stacks: boolean): Step =>
      chain(
        plugins
          .map((plugin) => stepOf(plugin, query, contextOf(plugin.name, stacks, turnsOn(plugin))))
          .toSpliced(labelled, 0, expectLabels(labels, onMissing)),
      );
    if (typeof stacks === "boolean") return stepsFor(stacks);
    const [plain, withStacks] = [false, true].map(stepsFor);
    return byFirst((first) => (stacks(first) ? withStacks : plain));
  };
}

function stepOf(plugin: OperatorPlugin, query: Query, context: OperatorContext): Step {
  function fail(error: unknown): never {
    throw blamed(error, "operator", plugin);
  }
  try {
    const step = plugin.operator(query, context);
    if (typeof step !== "function") throw new TypeError("it did not return an RxJS operator");
    return (events) => {
      const result = step(events);
      // Each further operator costs a call for every event.
      return result === events ? events : result.pipe(catchError(fail));
    };
  } catch (error) {
    return fail(error);
  }
}

/** What a source has to give for a report with these `needs`, behind these operators. */
export function sourceNeedsOf(
  needs: SourceNeeds | undefined,
  plugins: readonly OperatorPlugin[],
  query: Query,
): SourceNeeds {
  const all = [needs, ...plugins.map((plugin) => plugin.needs?.(query))];
  const { labels } = groupingOf(query.by as string[] | undefined);
  return {
    ...needs,
    labels: [...labels, ...all.flatMap((each) => each?.labels ?? [])],
    onlyLabels: all.every((each) => each?.labels !== undefined),
    sums: all.every((each) => each?.sums),
    picks: new Map(all.flatMap((each) => [...(each?.picks ?? [])])),
  };
}

/** The operators' options as flags, in the words that saved baselines have. */
export function describeFilters(plugins: readonly OperatorPlugin[], query: Query): string[] {
  return plugins.flatMap((plugin) => {
    if (plugin.scales || plugin.adds) return [];
    const options = Object.entries(optionsOfOperator(plugin));
    if (options.length === 0) return `--${plugin.name}`;
    return options.flatMap(([name, option]) => {
      const usual = option.value ?? (option.type === "flag" ? false : undefined);
      const { [name]: value = usual } = query;
      if (value === usual || value === undefined) return [];
      // Without its value, the flag says only that the operator ran.
      if (option.private) return plugin.always ? [] : asFlag(name);
      if (typeof value === "boolean") return asFlag(name, value && undefined);
      return [value].flat().map((each) => asFlag(name, each));
    });
  });
}
