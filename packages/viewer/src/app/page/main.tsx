// The page's start, and the files that are dropped on it.
import { type JSX, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Content, InputFile } from "../../content.js";
import { embedded } from "./connect.js";
import { Workspace } from "./workspace.js";

/** Dropped files are kept in the history, so that a reload and Back find them. */
interface Dropped {
  readonly id: number;
  readonly files: readonly File[];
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
  const [dropped, setDropped] = useState(history.state as Dropped | null);
  const [isOver, setOver] = useState(false);
  function take(list: FileList | null | undefined): void {
    if (!list?.length) return;
    const state: Dropped = { id: Date.now(), files: [...list] };
    history.pushState(state, "", "#");
    setDropped(state);
  }
  useLayoutEffect(() => {
    addEventListener("popstate", () =>
      setDropped((now) => {
        const state = history.state as Dropped | null;
        return state?.id === now?.id ? now : state;
      }),
    );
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

  const content = dropped ? contentOf(dropped) : given;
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
      {content.groups.length > 0 ? (
        <Workspace key={dropped?.id} {...{ content, opener }} />
      ) : (
        <Welcome opener={opener} />
      )}
    </div>
  );
}

function Welcome({ opener }: { opener: JSX.Element }): JSX.Element {
  return (
    <main class="welcome">
      <h1>profpipe</h1>
      <p>Drop a profile or a heap dump here. It is read in this page, and nothing is uploaded.</p>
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
