// The page's start, and the files that are dropped on it.
import { printable } from "@profpipe/core";
import { type JSX, render } from "preact";
import { useLayoutEffect, useMemo, useReducer, useState } from "preact/hooks";
import type { Content, InputFile } from "../../content.js";
import { embedded } from "./connect.js";
import { Workspace } from "./workspace.js";

interface Dropped {
  readonly id: number;
  readonly files: readonly File[];
}

/** By the names that the address has. The history has them too, for a reload, if the browser can keep them. */
const drops = new Map<string, Dropped>();
const namesOf = (files: readonly File[]): string =>
  files
    .map(({ name }) => name)
    .sort()
    .join(", ");
const wantedNames = (): string | null => new URLSearchParams(location.hash.slice(1)).get("files");

function droppedNow(): Dropped | undefined {
  const [wanted, kept] = [wantedNames(), history.state as Dropped | null];
  if (wanted === null) return undefined;
  if (!drops.has(wanted) && kept && namesOf(kept.files) === wanted) drops.set(wanted, kept);
  return drops.get(wanted);
}

const given = embedded<Content>("content");
const isBytecode = ({ name }: { name: string }): boolean => name.endsWith(".hl");

/** Oldest first, as a diff and a series of dumps need them. */
function inOrder(files: readonly File[]): File[] {
  const byName = new Intl.Collator("en", { numeric: true });
  // A copy has the time of copying, and these two names are in the wrong order.
  const nameOf = ({ name }: File): string =>
    name.replace(/before|old/i, "0").replace(/after|new/i, "1");
  const stemOf = (file: File): string => nameOf(file).replace(/\d+/g, "");
  const areNumbered = files.every((file) => stemOf(file) === stemOf(files[0]));
  return files.toSorted(
    (a, b) =>
      (areNumbered ? 0 : a.lastModified - b.lastModified) ||
      byName.compare(nameOf(a), nameOf(b)) ||
      a.lastModified - b.lastModified,
  );
}

function contentOf({ files }: Dropped): Content {
  const inputOf = (dropped: File, i: number, all: File[]): InputFile => {
    const twins = all.slice(0, i).filter(({ name }) => name === dropped.name).length;
    return { name: twins > 0 ? `${dropped.name} (${twins + 1})` : dropped.name, dropped };
  };
  const attachments = files.length > 1 ? files.filter(isBytecode).slice(0, 1) : [];
  const captures = inOrder(files.filter((file) => !attachments.includes(file))).map(inputOf);
  return {
    groups: captures.map((file) => ({ paths: [file.name], files: [file] })),
    attachments: attachments.map(inputOf),
    query: { bytecode: attachments.at(0)?.name },
  };
}

function App(): JSX.Element {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [isOver, setOver] = useState(false);
  const dropped = droppedNow();
  function take(list: FileList | null | undefined): void {
    if (!list?.length) return;
    // A program's bytecode joins the heaps that are open.
    const kept = [...list].every(isBytecode)
      ? droppedNow()?.files.filter((file) => !isBytecode(file))
      : [];
    const state: Dropped = { id: Date.now(), files: [...(kept ?? []), ...list] };
    const files = namesOf(state.files);
    drops.set(files, state);
    if (files === wantedNames()) history.replaceState(state, "");
    else history.pushState(state, "", `#${new URLSearchParams({ files }).toString()}`);
    redraw();
  }
  useLayoutEffect(() => {
    addEventListener("popstate", () => redraw());
    addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(true);
    });
    addEventListener("dragleave", () => setOver(false));
    addEventListener("drop", (event) => {
      event.preventDefault();
      setOver(false);
      take(event.dataTransfer?.files);
    });
  }, []);

  const content = useMemo(() => (dropped ? contentOf(dropped) : given), [dropped]);
  const opener = (
    <label class="opener">
      Open files…
      <input
        class="unseen"
        type="file"
        multiple
        onChange={(event) => take(event.currentTarget.files)}
      />
    </label>
  );
  return (
    <div class={isOver ? "page dropping" : "page"}>
      {dropped || (content.groups.length > 0 && wantedNames() === null) ? (
        <Workspace key={dropped?.id} {...{ content, opener }} />
      ) : (
        <Welcome opener={opener} />
      )}
    </div>
  );
}

function Welcome({ opener }: { opener: JSX.Element }): JSX.Element {
  const wanted = wantedNames();
  return (
    <main class="welcome">
      <h1>profpipe</h1>
      <p>Drop a profile or a heap dump here. It is read in this page, and nothing is uploaded.</p>
      {wanted !== null && (
        <p role="alert">This view is of {printable(wanted)}. Drop that here to see it.</p>
      )}
      {opener}
      <p class="muted">
        Two files give a diff, and several heap dumps the leak report. Drop a HashLink heap together
        with its program's .hl file.
      </p>
      <p class="muted">
        Luau, Roblox, HashLink, Julia, Zig, Node.js, Chrome, perf, pprof, speedscope and folded
        stacks, gzipped or not.
      </p>
    </main>
  );
}

render(<App />, document.getElementById("app") as HTMLElement);
