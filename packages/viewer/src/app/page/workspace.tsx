// The page for some inputs, from the first byte that is read.
import { formatValue, printable, type Progress, type Query } from "@profpipe/core";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Content } from "../../content.js";
import type { Survey } from "../protocol.js";
import { useView } from "./address.js";
import { Problem } from "./answered.js";
import { connect } from "./connect.js";
import { arranged } from "./dropped.js";
import { FileList } from "./file-list.js";
import { FlameView } from "./flame-view.js";
import { DominatorView, LeaksView, RetainedView } from "./heap-views.js";
import { type Asked, useAnswer, useKeptFocus } from "./hooks.js";
import { fixedFlags, SceneContext, sceneOf, type Tab, useScene, withQuery } from "./scene.js";
import { sidesOf, subjectOf } from "./subject.js";
import { TableView } from "./table-view.js";
import { TimeView } from "./time-view.js";
import { MemoryTimeline, Timeline } from "./timeline.js";
import { Breadcrumbs, InputChoice, Toolbar } from "./toolbar.js";
import { TrendView } from "./trend-view.js";

const VIEWS: Record<Tab, () => JSX.Element> = {
  ...{ flame: FlameView, inverted: FlameView, table: TableView, time: TimeView, trend: TrendView },
  ...{
    leaks: LeaksView,
    holders: RetainedView,
    classes: RetainedView,
    objects: RetainedView,
    dominators: DominatorView,
  },
};

interface Props {
  readonly content: Content;
  readonly opener: ComponentChildren;
  /** Only dropped files can be added to and arranged. */
  readonly adder: ComponentChildren;
}

export function Workspace({ content: given, opener, adder }: Props): JSX.Element {
  const view = useView(given.query);
  const content = adder ? arranged(given, view) : given;
  useKeptFocus();
  const [progress, setProgress] = useState<Progress>();
  const [{ engine, end }] = useState(() => connect(given, setProgress));
  useLayoutEffect(() => end, []);

  const { partial, section, showStrings } = view;
  const query: Query = { ...fixedFlags(content), partial, section, showStrings };
  const useSurvey = (sources: (readonly string[])[] | undefined): Asked<Survey> =>
    useAnswer(() => sources && engine.survey({ sources, query }), [sources, query]);
  // The last file says what kind they are, and so whether they are added, compared or a series.
  const last = useSurvey([
    content.groups.flatMap(({ files }) => files.map(({ name }) => name)).slice(-1),
  ]);
  const subject = subjectOf(content, view, last.value?.hasObjects === true);
  const sides = sidesOf(subject);
  const {
    value: survey,
    error,
    isBusy,
  } = useSurvey(last.isBusy ? undefined : sides.map(({ files }) => files));
  const isLarge = survey?.isLarge === true;
  const second = useMemo(() => (isLarge ? connect(given, () => {}) : undefined), [isLarge]);
  useLayoutEffect(() => second?.end, [second]);
  const engines = { engine, helper: second?.engine ?? engine };
  const scene = survey && !isBusy ? sceneOf(engines, content, view, subject, survey) : undefined;

  const shown = (scene?.tab === "leaks" ? subject.named : sides).map(({ label }) => label);
  const dumps = scene?.tab === "leaks" ? scene.survey.leaks : undefined;
  const title = printable(content.title ?? (dumps ?? shown).join(" → "));
  useLayoutEffect(() => void (document.title = `${title} · profpipe`), [title]);
  const Main = scene && VIEWS[scene.tab];
  return (
    <SceneContext.Provider value={scene}>
      <header>
        <h1>{title}</h1>
        {adder && (
          <FileList
            groups={given.groups}
            needsOrder={subject.series !== undefined || content.groups.length === 2}
            {...{ view, adder }}
          />
        )}
        <p class="muted">{scene?.survey.formats.join(", ")}</p>
        {!last.isBusy && scene?.tab !== "leaks" && <InputChoice {...{ subject, view }} />}
        {opener}
      </header>
      <main>
        {error !== undefined && <Problem message={error} />}
        <Reading progress={progress} isAlone={!scene && error === undefined} />
        {Main && (
          <>
            <Toolbar />
            {!scene.isDiff && <OverTime survey={scene.survey} />}
            <Breadcrumbs />
            <div class="panes">
              <Main key={scene.tab} />
            </div>
          </>
        )}
      </main>
      {scene && <CommandLine />}
    </SceneContext.Provider>
  );
}

function OverTime({ survey: { times, memory } }: { survey: Survey }): JSX.Element | null {
  if (times) return <Timeline {...{ times, memory }} />;
  return memory ? <MemoryTimeline memory={memory} /> : null;
}

function Reading({
  progress,
  isAlone,
}: {
  progress: Progress | undefined;
  isAlone: boolean;
}): JSX.Element | null {
  const isReading = progress !== undefined && progress.bytes !== progress.size;
  if (!isReading && !isAlone) return null;
  const text = isReading
    ? `Reading ${printable(progress.source)}: ${formatValue(progress.bytes, "bytes")}`
    : "Working…";
  return (
    <label class={isAlone ? "reading alone" : "reading"} aria-busy>
      {text}
      {isReading ? (
        <progress value={progress.bytes} max={progress.size} />
      ) : (
        <progress key="endless" />
      )}
    </label>
  );
}

function CommandLine(): JSX.Element {
  const { engine, question, paths, tab, survey } = useScene();
  const asked = withQuery(question, { sourceMaps: survey.lacksMaps ? false : undefined });
  const { value: latest, isBusy } = useAnswer(
    // No report is in time order.
    () => (paths && tab !== "time" ? engine.command(asked, paths) : undefined),
    [paths, asked],
  );
  const value = isBusy ? undefined : latest;
  return (
    <footer aria-busy={isBusy}>
      {value && <code tabIndex={0}>{value}</code>}
      {value && (
        <button
          aria-label="Copy the command"
          onClick={() => void navigator.clipboard.writeText(value)}
        >
          Copy
        </button>
      )}
      {!value && !isBusy && <p class="muted">No command gives just this view.</p>}
    </footer>
  );
}
