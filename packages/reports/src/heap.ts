// The reports on a heap's graph.
import {
  type EventNeeds,
  ProfpipeError,
  type Reading,
  type ReducerPlugin,
  type ReportContext,
} from "@profpipe/core";
import { isObjectId } from "@profpipe/core/internal";
import { isOwnCode } from "@profpipe/operators";
import * as heap from "@profpipe/reducer-heap";
import { mergeMap } from "rxjs";
import type { Filters } from "./filters/filters.js";
import { ALLOCATIONS, type SitesQuery, withInferredSites } from "./inferred-sites.js";
import { flag, limitOf, text, type View, viewOptions } from "./options.js";

type Targets = Pick<heap.WhyOptions, "id" | "class" | "type">;

export interface HeapQuery extends View, Filters {
  readonly showStrings?: boolean;
}

type WhyQuery = HeapQuery &
  SitesQuery &
  Targets & { readonly target?: string; readonly references?: boolean };

const USUAL_ROWS = 20;

export const retained: ReducerPlugin<
  HeapQuery & { readonly under?: string; readonly above?: string },
  heap.RetainedTable,
  "retained"
> = {
  apiVersion: 1,
  name: "retained",
  description: "what keeps the most memory alive in a heap",
  details:
    "What keeps the most memory alive in a heap dump. An object retains all that would be freed " +
    "with it. Text lists holders, whose rows do not overlap, so the container at fault comes first " +
    "rather than its ancestors. With --json or a filter, each object has a row.",
  examples: [
    ["retained heap.json", "the containers that hold the most"],
    ["retained app.heapsnapshot --by class", "what the instances of each class retain together"],
    ["retained heap.json --under roots", "the top of the dominator tree"],
    ["retained heap.json --where type=string --show-strings", "the largest strings"],
    ["retained hlmemory.dump --bytecode game.hl", "a HashLink heap, with the names of its types"],
  ],
  arguments: "<file>",
  options: {
    ...viewOptions({
      by: "what makes a row: holder, object, or type, class and labels, several with commas",
      limit: `show this many rows (text: ${USUAL_ROWS})`,
    }),
    under: text("<id>", "one level of the dominator tree: below this object, or below `roots`"),
    above: text("<id>", "this object and its dominators"),
    internal: flag("also list the runtime's own objects, such as compiled code"),
  },
  kinds: ["table"],
  filters: "objects",
  report(query, context) {
    const { under, above } = query;
    const isOverview =
      context.forPeople &&
      (under ?? above) === undefined &&
      context.filters.length === (query.sourceMaps ? 0 : 1);
    const { by = [isOverview ? "holder" : "object"], showStrings } = query;
    const { internal = isOverview ? false : undefined } = query;
    const limit = limitOf(query, context, USUAL_ROWS);
    const labels = by.filter((key) => key !== "holder" && key !== "object");
    const objects = objectsOf(query, context, { overrides: { by: labels } });
    return objects.pipe(
      heap.retained({ by, limit, showStrings, internal, under, above, spell: context.spell }),
    );
  },
};

export const why: ReducerPlugin<WhyQuery, heap.WhyTable, "why"> = {
  apiVersion: 1,
  name: "why",
  description: "why an object or a class is alive: its paths from a root",
  details:
    "Why objects in a heap dump are alive: their shortest strong paths from a root, like paths " +
    "together. For a single object it also shows each step on the way, and the other holders.",
  examples: [
    ["why app.heapsnapshot Visitor", "what holds the instances of a class"],
    ["why heap.json 0x557c0864ad80", "the way to one object, by an id that `retained` gave"],
    ["why heap.json --type buffer", "what holds the objects of a type"],
    ["why heap.json --where category=players", "what holds the objects with a label"],
  ],
  arguments: "<file>",
  options: {
    target: text("[id-or-class]", "an object's id, or a class", { positional: true }),
    id: text("<id>", "the object with this id or address"),
    class: text("<name>", "the instances of a class, or the closures with this name"),
    type: text("<name>", "the objects of one of the runtime's types, such as table"),
    references: flag("for a single object, also list what it refers to"),
    ...ALLOCATIONS,
    ...viewOptions({ limit: `show this many paths (text: ${USUAL_ROWS})` }),
  },
  kinds: ["table"],
  filters: "objects",
  report(query, context) {
    const limit = limitOf(query, context, USUAL_ROWS);
    const { showStrings, references } = query;
    const options = { ...targetsOf(query), limit, showStrings, references, isOwn: isOwnCode };
    return withInferredSites(query, context).pipe(
      mergeMap((needs) => objectsOf(query, context, needs).pipe(heap.why(options))),
    );
  },
};

export function objectsOf(
  query: HeapQuery,
  { events }: ReportContext,
  needs?: EventNeeds,
): Reading {
  const { focus, alsoFocus, ignore, metric = "bytes" } = query;
  if (metric !== "bytes") {
    throw new ProfpipeError(
      "usage",
      (spell) => `${spell("metric", metric)} does not apply: rows are ranked by bytes`,
    );
  }
  return events({
    stacks: Boolean(focus ?? alsoFocus ?? ignore),
    shapes: true,
    overrides: { by: undefined },
    ...needs,
  });
}

function targetsOf(query: WhyQuery): Targets {
  const word = query.target;
  const targets = { id: query.id, class: query.class, type: query.type };
  if (word !== undefined) {
    const key = isObjectId(word) ? "id" : "class";
    if (targets[key] === undefined) return { ...targets, [key]: word };
    throw new ProfpipeError(
      "usage",
      (spell) => `"${word}" and ${spell(key)} both say which ${key} to look for`,
    );
  }
  if (query.id ?? query.class ?? query.type ?? query.where ?? query.focus) return targets;
  throw new ProfpipeError("usage", "say which objects to ask about", {
    hint: (spell) =>
      `Give ${spell("id")}, ${spell("class")} or ${spell("type")}; \`profpipe retained\` lists ids, and with ${spell("by", "class")}, classes.`,
  });
}
