import {
  formatValue,
  isProfpipeError,
  type ProfileEvent,
  ProfpipeError,
  type Query,
  type ReducerPlugin,
  type ReportContext,
  type Warning,
} from "@profpipe/core";
import { respelled, sourceFor } from "@profpipe/core/internal";
import { createPreset, type DeclaredOption } from "@profpipe/preset";
import { type NewCapture, parseTime, type Store } from "@profpipe/store";
import { lastValueFrom, of } from "rxjs";
import { filesIn } from "../commands/report.js";
import { type ExitStatus, type Plugins, UNUSABLE } from "../command.js";
import { spell } from "../flags/spell.js";
import { STORES } from "../plugins/stores.js";
import type { Session } from "../session.js";
import { withStore } from "./open.js";

export type AddFlags = Query & { readonly label?: readonly string[]; readonly time?: string };

/** Without a terminal, a line says this often how far the work is. */
const TELL_EVERY_MS = 2000;
const MOST_NAMED = 5;

export function addOptionsOf(plugins: Plugins): DeclaredOption[] {
  // A filter with a private option needs the machine that made the capture. Others can wait for a query.
  const isLocal = ({ plugin }: DeclaredOption): boolean =>
    Object.values(plugin?.options ?? {}).some((option) => option.private);
  const isOffered = (option: DeclaredOption): boolean =>
    option.group === "input" ||
    (option.group === "filters" && (isLocal(option) || plugins.modules.has(option.plugin)));
  return plugins.optionsOf("top").filter(isOffered);
}

export async function add(
  session: Session<AddFlags>,
  store: Store,
  inputs: readonly string[],
): Promise<ExitStatus> {
  const { label = [], time: when, ...query } = session.flags;
  const [labels, time] = [labelsOf(label), when === undefined ? when : parseTime(when, "--time")];
  const all = inputs.flatMap(filesIn);
  const others = all.filter((input) => sourceFor(input, STORES));
  const files = all.filter((input) => !others.includes(input));
  if (others.length > 0 && Object.keys(session.flags).length > 0) {
    throw new ProfpipeError("usage", "captures are copied from a store as they are, without flags");
  }
  const events = await eventsOf(session, query, (warning) => session.warn(warning));
  const counts = { added: 0, known: 0 };
  const failed: string[] = [];
  let current = "";
  let due = Date.now() + TELL_EVERY_MS;

  function* captures(): Iterable<NewCapture> {
    for (const [i, file] of files.entries()) {
      current = file;
      session.progress(i / files.length, `adding ${i + 1} of ${files.length}`);
      // A heap is analysed here, since the store keeps no objects.
      const stacks = (first?: ProfileEvent): boolean => first?.kind === "heap-object";
      const needs = { sources: [file], stacks, overrides: { internal: true, estimate: false } };
      yield { events: events(needs), labels, time };
    }
  }
  const options = {
    onStored(_: unknown, isNew: boolean): void {
      counts[isNew ? "added" : "known"]++;
      if (Date.now() < due || (process.stderr.isTTY && others.length === 0)) return;
      due = Date.now() + TELL_EVERY_MS;
      const of = others.length > 0 ? "" : ` of ${files.length}`;
      queueMicrotask(() => session.tell(`Stored ${counts.added + counts.known}${of} so far.`));
    },
    onError(error: unknown): void {
      if (!isProfpipeError(error)) throw error;
      if (!failed.includes(current)) failed.push(current);
      session.tell(
        `profpipe: ${error.source === undefined ? `${current}: ` : ""}${respelled(error, spell).message}`,
      );
    },
  };

  function tellResult(): void {
    const { added, known } = counts;
    const number = (count: number): string => formatValue(count, "count");
    const old = known > 0 ? ` ${number(known)} ${known > 1 ? "were" : "was"} there already.` : "";
    session.tell(
      `Added ${number(added)} capture${added === 1 ? "" : "s"} to ${store.backend.name}.${old}`,
    );
    const more = failed.length > MOST_NAMED ? ` and ${failed.length - MOST_NAMED} more` : "";
    if (failed.length > 0)
      session.tell(
        `Not added${others.some((other) => failed.includes(other)) ? " whole" : ""}: ${failed.slice(0, MOST_NAMED).join(", ")}${more}.`,
      );
  }
  try {
    await store.add(captures(), options);
    for (const other of others) {
      current = other;
      await withStore(other, {}, (from, selection) => store.copy(from, selection, options));
    }
  } catch (error) {
    if (counts.added > 0 || isProfpipeError(error, "unwritable")) tellResult();
    throw error;
  }
  tellResult();
  return failed.length > 0 ? UNUSABLE : 0;
}

/** What a report would read its inputs with. */
export async function eventsOf(
  session: Session,
  query: Query,
  onWarning: (warning: Warning) => void,
): Promise<ReportContext["events"]> {
  let events: ReportContext["events"] | undefined;
  const reducer: ReducerPlugin = {
    apiVersion: 1,
    name: "store",
    report(_, context) {
      events = context.events;
      return of({ kind: "table", origins: [], columns: [], rows: [] });
    },
  };
  const added = [...(session.preset as Plugins).modules.keys()].filter((each) => !!each);
  const run = createPreset([reducer, ...added]).run(
    [],
    { ...query, report: "store" },
    {
      onWarning,
      spell,
    },
  );
  await lastValueFrom(run);
  return events as ReportContext["events"];
}

export function labelsOf(settings: readonly string[]): Record<string, string> {
  const labels = new Map<string, string>();
  for (const setting of settings) {
    const [name, ...value] = setting.split("=");
    if (name === "" || value.length === 0) {
      throw new ProfpipeError("usage", `--label takes NAME=VALUE, not "${setting}"`);
    }
    if (labels.has(name)) throw new ProfpipeError("usage", `the label "${name}" is given twice`);
    labels.set(name, value.join("="));
  }
  return Object.fromEntries(labels);
}
