// The choices that hold for every view, and the filters in effect.
import { printable } from "@profpipe/core";
import type { JSX } from "preact";
import { go, type View } from "./address.js";
import { Link } from "./links.js";
import { type Tab, TABS, useScene } from "./scene.js";
import { SearchBox } from "./search-box.js";
import type { Subject } from "./subject.js";

/** Paths in one graph mean nothing in another. */
const ELSEWHERE: View = { zoom: undefined, at: undefined, scroll: undefined, sort: undefined };

interface ChoiceProps {
  readonly label: string;
  readonly value: string;
  readonly options: readonly (string | readonly [value: string, label: string])[];
  readonly onChoose: (value: string) => View;
}

function Choice({ label, value, options, onChoose }: ChoiceProps): JSX.Element | null {
  if (options.length < 2) return null;
  return (
    <label>
      <span class="muted">{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => go(onChoose(event.currentTarget.value))}
      >
        {options.map((option) => {
          const [own, text] = typeof option === "string" ? [option, option] : option;
          return <option value={own}>{printable(text)}</option>;
        })}
      </select>
    </label>
  );
}

function Toggle({
  label,
  isOn,
  change,
}: {
  label: string;
  isOn: boolean | undefined;
  change: View;
}): JSX.Element {
  return (
    <button aria-pressed={isOn === true} onClick={() => go(change)}>
      {label}
    </button>
  );
}

/** It needs no survey, so that inputs which cannot be read together can still be chosen apart. */
export function InputChoice({
  subject: { items, input, base },
}: {
  subject: Subject;
}): JSX.Element {
  const options = items.map(({ label }, i) => [String(i), label] as const);
  const ofObjects = { under: undefined, open: undefined, section: undefined };
  const before = base === undefined ? "" : String(base);
  return (
    <>
      <Choice
        label="Show"
        value={String(input)}
        options={options}
        onChoose={(value) => ({
          ...ofObjects,
          input: value,
          base: value === before ? String(input) : before || undefined,
        })}
      />
      <Choice
        label="Compared with"
        value={before}
        options={[["", "nothing"], ...options.filter((_, i) => i !== input)]}
        onChoose={(value) => ({
          ...ofObjects,
          sort: undefined,
          input: String(input),
          base: value || undefined,
        })}
      />
    </>
  );
}

export function Toolbar(): JSX.Element {
  const { view, survey, subject, tabs, tab, metric, by, isDiff, isOnObjects, isOffline } =
    useScene();
  const hasFolders =
    isDiff &&
    !isOffline &&
    [subject.base ?? 0, subject.input].every((side) => subject.items[side].files.length > 1);
  // A row of a trend is no function.
  const pickIn = (other: Tab): string | undefined =>
    tab === "trend" || other === "trend" ? undefined : view.pick;
  return (
    <div class="toolbar">
      <nav class="tabs" aria-label="Views">
        {tabs.map((each) => (
          <Link
            to={each === tab ? {} : { ...ELSEWHERE, view: each, pick: pickIn(each) }}
            aria-current={each === tab ? "page" : undefined}
          >
            {TABS[each]}
          </Link>
        ))}
      </nav>
      <Choice
        label="Section"
        value={survey.section ?? ""}
        options={survey.sections}
        onChoose={(section) => ({ section })}
      />
      {!isOnObjects && (
        <Choice
          label="Metric"
          value={metric}
          options={survey.metrics.map(({ name }) => name)}
          onChoose={(metric) => ({ metric })}
        />
      )}
      {tab === "trend" && !survey.trend?.isFixed && (
        <Choice
          label="By"
          value={by}
          options={[["", "day"], ...(survey.trend?.labels ?? [])]}
          onChoose={(trend) => ({ ...ELSEWHERE, trend, pick: undefined })}
        />
      )}
      {!isOnObjects && tab !== "time" && tab !== "trend" && (
        <Choice
          label="By"
          value={by}
          options={[...new Set([...survey.keys, by])]}
          onChoose={(by) => ({ ...ELSEWHERE, by, pick: undefined })}
        />
      )}
      {!isOnObjects && survey.hasIdle && (
        <Toggle label="Busy only" isOn={view.busy} change={{ busy: !view.busy }} />
      )}
      {isDiff && (
        <Toggle label="Normalize" isOn={view.normalize} change={{ normalize: !view.normalize }} />
      )}
      {hasFolders && (
        <Toggle label="Files are repeats" isOn={view.runs} change={{ runs: !view.runs }} />
      )}
      {isOnObjects && !isOffline && (
        <Toggle
          label="Show strings"
          isOn={view.showStrings}
          change={{ showStrings: !view.showStrings }}
        />
      )}
      <SearchBox />
    </div>
  );
}

const LISTS = {
  where: "Only",
  focus: "Focus",
  ignore: "Without",
  showFrom: "From",
  hide: "Hide",
  show: "Show",
};

/** A pattern that the menu made is shown as the name that it stands for. */
function plainly(pattern: string): string {
  return /^\^.*\$$/s.test(pattern)
    ? pattern
        .slice(1, -1)
        .replace(" at .*", " at ")
        .replace(/:\\d\+$/, "")
        .replace(/\\(\W)/g, "$1")
    : pattern;
}

/** Each filter in words, and the change that undoes it. */
function crumbsOf(view: View, isOnObjects: boolean): [string, View][] {
  const { from, until, own, recursion, busy } = view;
  const keys = (isOnObjects ? ["where"] : Object.keys(LISTS)) as (keyof typeof LISTS)[];
  const listed = keys.flatMap((key) =>
    (view[key] ?? []).map((value, i, all): [string, View] => [
      `${LISTS[key]}: ${plainly(value)}`,
      { [key]: all.toSpliced(i, 1) },
    ]),
  );
  const others: ([string, View] | false | undefined)[] = [
    (from ?? until) !== undefined && [
      `Time: ${from ?? "start"} to ${until ?? "end"}`,
      { from: undefined, until: undefined },
    ],
    own !== undefined && [`Own code${own && `: ${own}`}`, { own: undefined }],
    recursion !== undefined && [`Recursion: ${recursion}`, { recursion: undefined }],
    busy && ["Busy only", { busy: false }],
  ];
  return [...listed, ...(isOnObjects ? [] : others.filter((each) => Array.isArray(each)))];
}

export function Breadcrumbs(): JSX.Element | null {
  const { view, applied, isOnObjects } = useScene();
  const [fixed, crumbs] = [crumbsOf(applied, false), crumbsOf(view, isOnObjects)];
  if (fixed.length + crumbs.length === 0) return null;
  return (
    <ul class="crumbs" aria-label="Filters">
      {fixed.map(([text]) => (
        <li class="fixed">
          <span>{printable(text)} (built into this page)</span>
        </li>
      ))}
      {crumbs.map(([text, undo]) => (
        <li>
          <span>{printable(text)}</span>
          <button aria-label={`Undo ${printable(text)}`} title="Undo" onClick={() => go(undo)}>
            ×
          </button>
        </li>
      ))}
    </ul>
  );
}
