import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { currentView, note } from "./address.js";

/** A choice that is passed over, by key or by the first click of two, is not worth a query. */
export const SETTLING_MS = 200;

export interface Asked<T> {
  /** The latest answer. While `isBusy`, it is that to an earlier question. */
  readonly value?: T;
  readonly error?: string;
  readonly isBusy: boolean;
}

/** Asks again whenever `key`, taken as JSON, changes. */
export function useAnswer<T>(
  ask: () => Promise<T | undefined> | undefined,
  key: unknown,
  delayMs = 0,
): Asked<T> {
  const wanted = JSON.stringify(key);
  const [got, setGot] = useState<{ key?: string; value?: T; error?: string }>({});
  useLayoutEffect(() => {
    let isWanted = true;
    const settle = (result: typeof got): void =>
      void (isWanted && setGot({ key: wanted, ...result }));
    const start = (): void =>
      void Promise.resolve(ask()).then(
        (value) => settle({ value }),
        (error: Error) => settle({ error: error.message }),
      );
    const timer = delayMs > 0 ? setTimeout(start, delayMs) : void start();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [wanted]);
  const isBusy = got.key !== wanted;
  return { value: got.value, error: isBusy ? undefined : got.error, isBusy };
}

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current as HTMLElement;
    const measure = (): void => setSize({ width: target.clientWidth, height: target.clientHeight });
    // A change of size within the observer's own call would be reported as an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

export function useDark(): boolean {
  const media = matchMedia("(prefers-color-scheme: dark)");
  const [isDark, setDark] = useState(media.matches);
  useLayoutEffect(() => {
    const update = (): void => setDark(media.matches);
    media.addEventListener("change", update);
    return () => media.removeEventListener("change", update);
  }, []);
  return isDark;
}

/**
 * Keeps the main view's scroll position in the address, and goes there when its content changes. Where
 * the address has none, it goes to `usual`. The result is for the element's `onScroll`.
 */
export function useKeptScroll(
  element: RefObject<HTMLElement | null>,
  content: unknown,
  usual: () => number,
): () => void {
  useLayoutEffect(() => {
    const { scroll } = currentView();
    if (element.current)
      element.current.scrollTop = scroll === undefined ? usual() : Number(scroll);
  }, [content]);
  return () => note({ scroll: String(Math.round(element.current?.scrollTop ?? 0)) });
}

/** Scrolls as little as it takes to show a stretch of an element's content. */
export function reveal(element: HTMLElement | null, top: number, bottom: number): void {
  if (element)
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, bottom - element.clientHeight));
}

export function focusView(): void {
  document
    .querySelector<HTMLElement>(".view [role=application], .view [role$=grid]")
    ?.focus({ preventScroll: true });
}

/** Where the element that has the focus goes, as a button does that has undone something, the main view gets it. */
export function useKeptFocus(): void {
  useLayoutEffect(() => {
    let last: Element | undefined;
    const onFocus = ({ target }: Event): void => void (last = target as Element);
    const observer = new MutationObserver(() => {
      if (last?.isConnected === false && document.activeElement === document.body) focusView();
    });
    observer.observe(document.body, { childList: true, subtree: true });
    addEventListener("focusin", onFocus);
    return () => {
      observer.disconnect();
      removeEventListener("focusin", onFocus);
    };
  }, []);
}
