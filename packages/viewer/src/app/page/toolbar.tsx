// The choices that hold for every view, and the filters in effect.
import { printable } from "@profpipe/core";
import type { JSX } from "preact";
import { CONTROLS } from "../protocol.js";
import { go, UNZOOMED, type View } from "./address.js";
import { Link } from "./links.js";
import { parsePick } from "./pick.js";
import { type Tab, TABS, useScene } from "./scene.js";
import { SearchBox } from "./search-box.js";
import { sidesOf, type Subject } from "./subject.js";

/** A place in one view means nothing in another. */
const ELSEWHERE: View = { at: undefined, scroll: undefined, sort: undefined };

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
  view,
}: {
  subject: Subject;
  view: View;
}): JSX.Element {
  const options = items.map(({ label }, i) => [String(i), label] as const);
  // In another dump, an address is that of another object.
  const ofObjects = {
    ...{ under: undefined, open: undefined, reveal: undefined, section: undefined },
    pick: parsePick(view.pick)?.id === undefined ? view.pick : undefined,
  };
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
    !isOffline && !isOnObjects && sidesOf(subject).some(({ files }) => files.length > 1);
  function toTab(other: Tab): View {
    // A row of a trend is no function, and a leak's objects may be those of another dump.
    const isApart = [tab, other].some((each) => each === "trend" || each === "leaks");
    const pick = isApart ? undefined : view.pick;
    const id = other === "dominators" ? parsePick(pick)?.id : undefined;
    return {
      ...ELSEWHERE,
      view: other,
      pick,
      ...(id !== undefined && { reveal: id, under: undefined }),
    };
  }
  return (
    <div class="toolbar">
      <nav class="tabs" aria-label="Views">
        {tabs.map((each) => (
          <Link
            to={each === tab ? {} : toTab(each)}
            aria-current={each === tab ? "page" : undefined}
          >
            {TABS[each]}
          </Link>
        ))}
      </nav>
      <Choice
        label={CONTROLS.section}
        value={survey.section ?? ""}
        options={survey.sections}
        onChoose={(section) => ({ section })}
      />
      {!isOnObjects && (
        <Choice
          label={CONTROLS.metric}
          value={metric}
          options={[
            ...(metric === "" ? [["", "choose…"] as const] : []),
            ...survey.metrics.map(({ name }) => name),
          ]}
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
          onChoose={(by) => ({ ...ELSEWHERE, ...UNZOOMED, by, pick: undefined })}
        />
      )}
      {!isOnObjects && survey.hasIdle && (
        <Toggle label={CONTROLS.busy} isOn={view.busy} change={{ busy: !view.busy }} />
      )}
      {isDiff && (
        <Toggle
          label={CONTROLS.normalize}
          isOn={view.normalize}
          change={{ normalize: !view.normalize }}
        />
      )}
      {hasFolders && (
        <Toggle label={CONTROLS.runs} isOn={view.runs} change={{ runs: !view.runs }} />
      )}
      {isOnObjects && !isOffline && (
        <Toggle
          label={CONTROLS.showStrings}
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
  alsoFocus: "Focus",
  ignore: "Without",
  showFrom: "From",
  hide: "Hide",
  show: "Show",
};

/** A pattern that the menu made is shown as the name that it stands for. */
function plainly(pattern: string): string {
  if (!/^\^.*\$$/s.test(pattern)) return pattern;
  return pattern
    .slice(1, -1)
    .replaceAll("$|^", " or ")
    .replace(/(^| at )\.\*/g, "$1")
    .replace(/:\\d\+$/, "")
    .replace(/\\(\W)/g, "$1");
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
  const { view, applied, isOnObjects, tab } = useScene();
  const [fixed, crumbs] = [crumbsOf(applied, false), crumbsOf(view, isOnObjects)];
  if (tab === "objects" && view.instances !== undefined)
    crumbs.push([`Instances of ${view.instances}`, { instances: undefined }]);
  if (view.rows?.length) {
    const back = {
      rows: undefined,
      input: undefined,
      base: undefined,
      runs: false,
      pick: undefined,
    };
    crumbs.unshift([
      `Of the trend: ${view.rows.join(" → ")}`,
      { ...ELSEWHERE, ...back, view: "trend" },
    ]);
  }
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
          <span title={printable(text)}>{printable(text)}</span>
          <button aria-label={`Undo ${printable(text)}`} title="Undo" onClick={() => go(undo)}>
            ×
          </button>
        </li>
      ))}
    </ul>
  );
}
