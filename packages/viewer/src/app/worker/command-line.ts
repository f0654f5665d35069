import type { OperatorPlugin, Query } from "@profpipe/core";
import { dashed, quoted } from "@profpipe/core/internal";
import type { DeclaredOption } from "@profpipe/engine";

const isSet = (value: Query[string]): boolean => [value ?? []].flat().length > 0;

/** The options of the filters that a query turns on. */
export function filtersIn(query: Query, options: readonly DeclaredOption[]): DeclaredOption[] {
  return options.filter(
    ({ name, group, value }) =>
      group === "filters" && [query[name] ?? []].flat().some((each) => each && each !== value),
  );
}

/** The page filters what was filtered before, but a command runs each filter once, in its own order. */
function addsUp(query: Query, applied: Query, options: readonly DeclaredOption[]): boolean {
  const [own, earlier] = [query, applied].map((each) => filtersIn(each, options));
  const isUnknown = (name: string): boolean =>
    name !== "plugin" && !options.some((each) => each.name === name);
  if (own.length > 0 && isSet(applied.plugin) && Object.keys(applied).some(isUnknown)) return false;
  const operatorOf = ({ plugin }: DeclaredOption): OperatorPlugin => plugin as OperatorPlugin;
  const selects = (option: DeclaredOption): boolean => operatorOf(option).picksObjects !== false;
  return own.every((late) =>
    earlier.every((early) => {
      if (early === late) return late.type === "flag" || (late.repeatable === true && !late.widens);
      return (
        options.indexOf(early) < options.indexOf(late) ||
        operatorOf(early).scales === true ||
        operatorOf(late).stage === "events" ||
        (selects(early) && selects(late))
      );
    }),
  );
}

/**
 * The command line that gives a query's report, if there is one.
 *
 * @param applied - Flags that the data has been through already.
 */
export function commandLine(
  paths: readonly string[],
  query: Query,
  applied: Query,
  options: readonly DeclaredOption[],
): string | undefined {
  if (!addsUp(query, applied, options)) return undefined;
  const { report, ...own } = query;
  const earlier = { ...applied, ...(own.metric !== undefined && { metric: undefined }) };
  const flags = [earlier, own]
    .flatMap((each) => Object.entries(each))
    .flatMap(([name, value]) => {
      const option = options.find((each) => each.name === name);
      const flag = dashed(name);
      // A flag of another report is no option here, but a plugin's is.
      if (value === undefined || (!option && !isSet(applied.plugin)) || (!option && name in own))
        return [];
      // The data has been through a flag only if that made a difference.
      const isOn = option?.value ?? (name in own ? false : !value);
      if (typeof value === "boolean") return value === isOn ? [] : `--${value ? "" : "no-"}${flag}`;
      const join = option?.argument?.startsWith("[") ? "=" : " ";
      return [value].flat().map((each) => `--${flag}${join}${quoted(String(each))}`);
    });
  const files = paths.map((path) => quoted(/^-./.test(path) ? `./${path}` : path));
  return ["profpipe", report, ...files, ...flags].join(" ");
}
