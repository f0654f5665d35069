// The whole view, kept in the address. Filters are spelled as a query spells them.
import type { Query } from "@profpipe/core";
import { useLayoutEffect, useState } from "preact/hooks";

const TEXTS = [
  ...([
    "files",
    "view",
    "input",
    "base",
    "section",
    "metric",
    "by",
    "from",
    "until",
    "own",
    "recursion",
  ] as const),
  ...(["search", "sort", "pick", "at", "zoom", "scroll", "under", "pane", "trend"] as const),
  ...(["invertedZoom", "reveal", "refused", "instances"] as const),
];
const LISTS = [
  ...([
    "focus",
    "alsoFocus",
    "ignore",
    "showFrom",
    "show",
    "hide",
    "where",
    "open",
    "rows",
  ] as const),
  ...(["order", "before", "after", "without"] as const),
];
const FLAGS = [
  "busy",
  "normalize",
  "runs",
  "partial",
  "showStrings",
  "namesOnly",
  "anyCase",
] as const;

export type View = Readonly<
  Partial<Record<(typeof TEXTS)[number], string>> &
    Partial<Record<(typeof LISTS)[number], readonly string[]>> &
    Partial<Record<(typeof FLAGS)[number], boolean>>
>;

export const VIEW_KEYS: readonly string[] = [...TEXTS, ...LISTS, ...FLAGS];

/** For a change after which the paths in a graph mean nothing. */
export const UNZOOMED: View = { zoom: undefined, invertedZoom: undefined, at: undefined };

/** Browsers refuse more than a few changes of the address a second. */
const WRITE_DELAY_MS = 60;

function parse(hash: string): View {
  const given = new URLSearchParams(hash.slice(1));
  const has = (key: string): boolean => given.has(key);
  return Object.fromEntries([
    ...TEXTS.filter(has).map((key) => [key, given.get(key)]),
    ...LISTS.filter(has).map((key) => [key, given.getAll(key)]),
    ...FLAGS.filter(has).map((key) => [key, true]),
  ]) as View;
}

/** `true` is an empty value, as for `own` without a pattern. */
function hashOf(view: View | Query): string {
  const pairs = VIEW_KEYS.flatMap((key) =>
    [(view as Query)[key] ?? []]
      .flat()
      .flatMap((value) => (value === false ? [] : [[key, value === true ? "" : String(value)]])),
  );
  // An empty address would bring back the flags that the viewer was started with.
  return `#${new URLSearchParams(pairs).toString() || "view="}`;
}

/** The view that some flags stand for. */
export function viewOf(flags: Query): View {
  return parse(hashOf(flags));
}

let current: View = {};
let timer: ReturnType<typeof setTimeout> | undefined;
/** True once the current step of the history is one that `adjust` has made. */
let isAdjusted = false;
let onChange: (view: View) => void = () => {};

export function currentView(): View {
  return current;
}

/** The address of the current view with a change, for a link. */
export function linkTo(change: View): string {
  return hashOf({ ...current, ...change });
}

function write(): void {
  clearTimeout(timer);
  timer = undefined;
  history.replaceState(history.state, "", hashOf(current));
}

/** A step that Back undoes. */
export function go(change: View): void {
  if (linkTo(change) === hashOf(current)) return;
  if (timer) write();
  history.pushState(history.state, "", linkTo(change));
  isAdjusted = false;
  onChange((current = { ...current, ...change }));
}

/** A small change, such as of the chosen row. Those that follow each other are one step. */
export function adjust(change: View): void {
  if (isAdjusted) return settle(change);
  const isChange = linkTo(change) !== hashOf(current);
  go(change);
  isAdjusted = isChange;
}

/** A change that the page makes by itself. As a step, Back would never get past it. */
export function settle(change: View): void {
  note(change);
  onChange(current);
}

/** The same, for what is on the screen already. */
export function note(change: View): void {
  current = { ...current, ...change };
  timer ??= setTimeout(write, WRITE_DELAY_MS);
}

/** @param initial - For an address that has no view yet. */
export function useView(initial: Query): View {
  const read = (): View =>
    (current = location.hash.length > 1 ? parse(location.hash) : viewOf(initial));
  const [view, setView] = useState(read);
  useLayoutEffect(() => {
    onChange = setView;
    isAdjusted = false;
    function onPop(): void {
      clearTimeout(timer);
      timer = undefined;
      isAdjusted = false;
      setView(read());
    }
    addEventListener("popstate", onPop);
    return () => removeEventListener("popstate", onPop);
  }, []);
  return view;
}
