// The page's start, and what it does with files that it is given.
import { printable } from "@profpipe/core";
import { type JSX, render } from "preact";
import { useLayoutEffect, useMemo, useReducer, useState } from "preact/hooks";
import type { Content } from "../../content.js";
import { linkTo } from "./address.js";
import { embedded } from "./connect.js";
import {
  chosenFiles,
  contentOf,
  type DroppedFile,
  droppedFiles,
  isBytecode,
  namesOf,
} from "./dropped.js";
import { REARRANGED } from "./file-list.js";
import { Workspace } from "./workspace.js";

interface Dropped {
  readonly id: number;
  readonly files: readonly DroppedFile[];
}

/** By the names that the address has. The history has them too, for a reload, if the browser can keep them. */
const drops = new Map<string, Dropped>();
const wantedNames = (): string | null => new URLSearchParams(location.hash.slice(1)).get("files");

function droppedNow(): Dropped | undefined {
  const [wanted, kept] = [wantedNames(), history.state as Dropped | null];
  if (wanted === null) return undefined;
  if (kept && namesOf(kept.files) === wanted && drops.get(wanted)?.id !== kept.id)
    drops.set(wanted, kept);
  return drops.get(wanted);
}

/** Why some files cannot be opened, if they cannot. */
function objectionTo(files: readonly DroppedFile[]): string | undefined {
  if (files.length === 0) return "The folder has no files.";
  const isStore = files.some(({ path }) => path.endsWith("/profpipe-store.json"));
  return isStore ? "This folder is a store. Open it with profpipe view." : undefined;
}

/** @param adds - True to keep the files that are open. A program and its heaps always join. */
function open(given: readonly DroppedFile[], adds: boolean): void {
  const old = droppedNow()?.files ?? [];
  const joins = old.length > 0 && (adds || given.every(isBytecode) || old.every(isBytecode));
  const state: Dropped = { id: Date.now(), files: joins ? [...old, ...given] : given };
  const files = namesOf(state.files);
  drops.set(files, state);
  if (files === wantedNames() && !joins) history.replaceState(state, "");
  else if (joins && !old.every(isBytecode))
    history.pushState(state, "", linkTo({ ...REARRANGED, files }));
  else history.pushState(state, "", `#${new URLSearchParams({ files }).toString()}`);
}

const given = embedded<Content>("content");

function App(): JSX.Element {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [isOver, setOver] = useState(false);
  const [problem, setProblem] = useState<string>();
  const dropped = droppedNow();
  function take(files: readonly DroppedFile[], adds: boolean): void {
    const objection = objectionTo(files);
    setProblem(objection);
    if (!objection) open(files, adds);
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
      const { dataTransfer, target } = event;
      if (!dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(false);
      const adds = target instanceof Element && target.closest(".files") !== null;
      droppedFiles(dataTransfer).then(
        (files) => take(files, adds),
        (error: Error) => setProblem(`The folder cannot be read: ${error.message}`),
      );
    });
  }, []);

  const chooser = (label: string, { adds = false, isFolder = false } = {}): JSX.Element => (
    <label class="opener">
      {label}
      <input
        class="unseen"
        type="file"
        multiple
        ref={(input) => void (input && (input.webkitdirectory = isFolder))}
        onChange={({ currentTarget: input }) => {
          if (input.files?.length) take(chosenFiles(input.files), adds);
          input.value = "";
        }}
      />
    </label>
  );
  const opener = chooser("Open files…");
  const adder = (
    <>
      {chooser("Add files…", { adds: true })}
      {chooser("Add a folder…", { adds: true, isFolder: true })}
    </>
  );
  const content = useMemo(() => (dropped ? contentOf(dropped.files) : given), [dropped]);
  const isReady = content.groups.length > 0 && (dropped !== undefined || wantedNames() === null);
  return (
    <div class={isOver ? "page dropping" : "page"}>
      {problem && (
        <p class="problem" role="alert">
          {printable(problem)}
        </p>
      )}
      {isReady ? (
        <Workspace key={dropped?.id} {...{ content, opener }} adder={dropped && adder} />
      ) : (
        <Welcome hasProgram={dropped !== undefined}>
          {opener}
          {chooser("Open a folder…", { isFolder: true })}
        </Welcome>
      )}
    </div>
  );
}

function Welcome({
  hasProgram,
  children,
}: {
  hasProgram: boolean;
  children: JSX.Element[];
}): JSX.Element {
  const wanted = wantedNames();
  return (
    <main class="welcome">
      <h1>profpipe</h1>
      <p>Drop a profile or a heap dump here. It is read in this page, and nothing is uploaded.</p>
      {wanted !== null && (
        <p role="alert">
          {hasProgram
            ? `${printable(wanted)} is a HashLink program. Now drop its heap dump.`
            : `This view is of ${printable(wanted)}. Drop that here to see it.`}
        </p>
      )}
      <p class="actions">{children}</p>
      <p class="muted">
        Two files or folders give a diff, and several heap dumps the leak report. A HashLink heap
        needs its program's .hl file too.
      </p>
      <p class="muted">
        Luau, Roblox, HashLink, Julia, Zig, Node.js, Chrome, perf, pprof, speedscope and folded
        stacks, gzipped or not.
      </p>
    </main>
  );
}

render(<App />, document.getElementById("app") as HTMLElement);
