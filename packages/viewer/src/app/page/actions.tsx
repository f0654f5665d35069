// What can be done with a function: from its menu, or from the buttons beside its details.
import { NONE, type Place } from "@profpipe/core";
import { isRest } from "@profpipe/core/internal";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { MERGED } from "../../pack/format.js";
import { go, UNZOOMED, type View } from "./address.js";
import { nameOf } from "./figures.js";
import { pickOf } from "./pick.js";
import { type Scene, useScene } from "./scene.js";

export type Action = readonly [label: string, run: () => unknown];

export function conditionsOf({ labels = {} }: Place): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value ?? NONE}`);
}

/** Values of one label are alternatives, so a new one takes the place of the old. */
export function narrowed({ where = [] }: View, conditions: readonly string[]): string[] {
  const labelOf = (condition: string): string => condition.split("=")[0];
  return [
    ...where.filter((old) => !conditions.some((each) => labelOf(each) === labelOf(old))),
    ...conditions,
  ];
}

/** The value of a label that a row or a frame stands for, if it is no function. */
export function labelsOf({ survey }: Scene, { name, file, labels }: Place): Place["labels"] {
  return file ? undefined : (labels ?? survey.labelFrames?.get(name));
}

export function actionsOf(scene: Scene, place: Place): Action[] {
  const { engine, common, view, applied, tab, allows } = scene;
  const copy: Action = ["Copy name", () => navigator.clipboard.writeText(place.name)];
  const labels = labelsOf(scene, place);
  if (labels) {
    const where = narrowed(view, conditionsOf({ ...place, labels }));
    return [["Keep only this", () => go({ where, scroll: undefined })], copy];
  }
  // No stack has such a frame.
  if (!place.file && (isRest(place.name) || [NONE, MERGED].includes(place.name))) return [copy];

  const by =
    (change: (pattern: string) => View, isFilter = true) =>
    async () => {
      const pattern = await engine.pattern(common, place, isFilter);
      if (pattern === undefined) go({ pick: pickOf(place), refused: pickOf(place) });
      else go({ scroll: undefined, ...change(pattern) });
    };
  const more = (key: "alsoFocus" | "hide" | "ignore", ...patterns: string[]): View => ({
    [key]: [...new Set([...(view[key] ?? []), ...patterns])],
  });
  // A second `focus` or `showFrom` would be an alternative, and widen the view.
  const isFocused = [view, applied].some(({ focus = [] }) => focus.length > 0);
  const startedFrom = view.showFrom?.length ? [view.showFrom.join("|")] : [];
  const gone = { pick: undefined, at: undefined };
  const filters: [keyof View, ...Action][] = [
    [
      "focus",
      "Focus on it",
      by((each) => (isFocused ? more("alsoFocus", each) : { focus: [each] })),
    ],
    [
      "showFrom",
      "Start from it",
      by((each) => ({ ...more("alsoFocus", ...startedFrom), ...UNZOOMED, showFrom: [each] })),
    ],
    ["hide", "Hide it", by((each) => ({ ...gone, ...more("hide", each) }))],
    ["ignore", "Drop its stacks", by((each) => ({ ...gone, ...more("ignore", each) }))],
  ];
  const inGraph = tab === "flame" || tab === "inverted";
  return [
    ...filters.flatMap(([filter, ...action]) => (allows(filter) ? [action] : [])),
    [
      inGraph ? "Find all" : "Find in graph",
      by((search) => ({ search, ...(!inGraph && { ...UNZOOMED, view: "flame" }) }), false),
    ],
    copy,
  ];
}

export interface MenuPlace {
  readonly place: Place;
  readonly x: number;
  readonly y: number;
}

export function Menu({
  place,
  x,
  y,
  more = [],
  onClose,
}: MenuPlace & { more?: Action[]; onClose: () => void }): JSX.Element {
  const scene = useScene();
  const menu = useRef<HTMLDivElement>(null);
  const { own, recursion } = scene.view;
  const ofAll: Action[] = [
    [
      own === undefined ? "Own code only" : "Not only own code",
      () => go({ own: own === undefined ? "" : undefined }),
    ],
    [
      recursion ? "Unfold recursion" : "Fold recursion",
      () => go({ recursion: recursion ? undefined : "collapse" }),
    ],
  ];
  const actions = [...more, ...actionsOf(scene, place), ...(scene.allows("own") ? ofAll : [])];
  const items = (): HTMLElement[] => [...(menu.current?.querySelectorAll("button") ?? [])];

  useLayoutEffect(() => {
    const element = menu.current as HTMLElement;
    const before = document.activeElement as HTMLElement | null;
    element.style.left = `${Math.max(0, Math.min(x, innerWidth - element.offsetWidth - 4))}px`;
    element.style.top = `${Math.max(0, Math.min(y, innerHeight - element.offsetHeight - 4))}px`;
    items()[0].focus();
    const onPress = ({ target }: Event): void =>
      void (element.contains(target as Node) || onClose());
    addEventListener("pointerdown", onPress);
    return () => {
      removeEventListener("pointerdown", onPress);
      before?.focus({ preventScroll: true });
    };
  }, [x, y]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step)
      items()
        .at((items().indexOf(event.target as HTMLElement) + step) % actions.length)
        ?.focus();
    else if (event.key === "Escape" || event.key === "Tab") onClose();
    else return;
    event.preventDefault();
  }
  return (
    <div ref={menu} class="menu" role="menu" aria-label={nameOf(place)} onKeyDown={onKeyDown}>
      {actions.map(([label, run]) => (
        <button role="menuitem" tabIndex={-1} onClick={() => (onClose(), void run())}>
          {label}
        </button>
      ))}
    </div>
  );
}

/** True for Ctrl+C, unless there is selected text for it to copy. */
export function asksToCopy({ key, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return (ctrlKey || metaKey) && key === "c" && getSelection()?.isCollapsed !== false;
}

/** The keys that open a menu. The key made for it sends an event of its own. */
export function asksForMenu({ key, shiftKey }: KeyboardEvent): boolean {
  return key === "m" || (key === "F10" && shiftKey);
}
