// What can be done with a function: from its menu, or from the buttons beside its details.
import { NONE, type Place } from "@profpipe/core";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { go, type View } from "./address.js";
import { nameOf } from "./figures.js";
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

export function actionsOf({ engine, view, isDiff, tab }: Scene, place: Place): Action[] {
  const copy: Action = ["Copy name", () => navigator.clipboard.writeText(place.name)];
  if (place.labels && !place.file) {
    return [
      [
        "Keep only this",
        () => go({ where: narrowed(view, conditionsOf(place)), scroll: undefined }),
      ],
      copy,
    ];
  }
  const by = (change: (pattern: string) => View) => async () =>
    go({ scroll: undefined, ...change(await engine.pattern(place, isDiff)) });
  const gone = { pick: undefined, at: undefined };
  const inGraph = tab === "flame" || tab === "inverted";
  return [
    ["Focus on it", by((pattern) => ({ focus: [pattern] }))],
    ["Start from it", by((pattern) => ({ showFrom: [pattern], zoom: undefined, at: undefined }))],
    ["Hide it", by((pattern) => ({ ...gone, hide: [...(view.hide ?? []), pattern] }))],
    ["Drop its stacks", by((pattern) => ({ ...gone, ignore: [...(view.ignore ?? []), pattern] }))],
    [
      inGraph ? "Find all" : "Find in graph",
      by((search) => ({ search, ...(!inGraph && { view: "flame", zoom: undefined }) })),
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
  const actions: Action[] = [
    ...more,
    ...actionsOf(scene, place),
    [
      own === undefined ? "Own code only" : "Not only own code",
      () => go({ own: own === undefined ? "" : undefined }),
    ],
    [
      recursion ? "Unfold recursion" : "Fold recursion",
      () => go({ recursion: recursion ? undefined : "collapse" }),
    ],
  ];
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

/** The keys that open a menu. The key made for it sends an event of its own. */
export function asksForMenu({ key, shiftKey }: KeyboardEvent): boolean {
  return key === "m" || (key === "F10" && shiftKey);
}
