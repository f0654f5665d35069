import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { matcherOf, regExpOf, type Searched } from "../search.js";
import { adjust } from "./address.js";
import { focusView } from "./hooks.js";
import { useScene } from "./scene.js";

/** `undefined` without a search. */
export function useMatcher(): ((place: Searched) => boolean) | undefined {
  const { search } = useScene();
  return useMemo(() => search && matcherOf(search), [JSON.stringify(search)]);
}

const STEP = "search-step";

/** Calls `step` with 1 or -1 when the user asks for the next match or the one before. */
export function useSearchSteps(step: (by: number) => void): void {
  useLayoutEffect(() => {
    const onStep = (event: Event): void => step((event as CustomEvent<number>).detail);
    addEventListener(STEP, onStep);
    return () => removeEventListener(STEP, onStep);
  });
}

/** The match one step from that at `index`, round the ends. From none, at -1, it is the first or the last. */
export function nextMatch<T>(matches: readonly T[], index: number, by: number): T | undefined {
  return matches.at(index < 0 ? Math.min(by, 0) : (index + by) % matches.length);
}

export function stepSearch(by: number): void {
  dispatchEvent(new CustomEvent(STEP, { detail: by }));
}

export function SearchBox(): JSX.Element {
  const { view, search, tab } = useScene();
  const input = useRef<HTMLInputElement>(null);
  const isGraph = ["flame", "inverted", "time"].includes(tab);
  const type = (text: string): void =>
    adjust({ search: text || undefined, ...(!isGraph && { scroll: undefined }) });

  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        (event.target as Element).matches("input, select")
      )
        return;
      if (event.key === "/") input.current?.select();
      else if (event.key.toLowerCase() === "n") stepSearch(event.shiftKey ? -1 : 1);
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <div class="search" role="search">
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search  ( / )"
        title="A name, location, path or id, or a regular expression as on the command line"
        autocomplete="off"
        spellcheck={false}
        value={view.search ?? ""}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") stepSearch(event.shiftKey ? -1 : 1);
          if (event.key !== "Escape") return;
          type("");
          focusView();
        }}
      />
      <button
        aria-pressed={view.namesOnly === true}
        title="Search names, and not files"
        onClick={() => adjust({ namesOnly: !view.namesOnly })}
      >
        Names only
      </button>
      <button
        aria-pressed={view.anyCase === true}
        onClick={() => adjust({ anyCase: !view.anyCase })}
      >
        Any case
      </button>
      {search && !regExpOf(search) && (
        <p class="literal" role="alert">
          Not a regular expression, so searched as plain text
        </p>
      )}
    </div>
  );
}
