import type { Origin } from "./origin.js";

export type Environment = NonNullable<Origin["environment"]>;

/** That of several captures together. Where they differ, it has all their values. */
export function environmentOf(origins: readonly Origin[]): Environment | undefined {
  const all = origins.flatMap(({ environment }) => (environment ? [environment] : []));
  if (all.length === 0) return undefined;
  const names = [...new Set(all.flatMap((each) => Object.keys(each)))].sort();
  const valuesOf = (name: string): string[] => [
    ...new Set(all.flatMap((each) => each[name] ?? [])),
  ];
  return Object.fromEntries(names.map((name) => [name, valuesOf(name).sort().join(" and ")]));
}

/** The first way in which two sides differ, in words for each. */
export function differenceOf(
  before: Environment = {},
  after: Environment = {},
): [before: string, after: string] | undefined {
  const names = Object.keys({ ...before, ...after });
  const name = names.find((each) => before[each] !== after[each]);
  if (name === undefined) return undefined;
  const describe = (value?: string): string => (value ? `the ${name} ${value}` : `no ${name}`);
  return [describe(before[name]), describe(after[name])];
}

export function isEnvironment(value: unknown): value is Environment {
  const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
  return isRecord && Object.values(value).every((each) => typeof each === "string");
}
