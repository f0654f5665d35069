// What the page can ask. Every figure comes from a query to the engine.
import {
  groupingOf,
  type Place,
  type Progress,
  type Report,
  type Sections,
  type Stacks,
  type Table,
  type Tree,
} from "@profpipe/core";
import { listing, type SourceTable } from "@profpipe/reducer-source";
import type { Spike, Timeline } from "@profpipe/reducer-timeline";
import { expose } from "comlink";
import type { Content } from "../../content.js";
import {
  type Answer,
  type Box,
  type Calls,
  type Direction,
  type Graph,
  type Matches,
  type Question,
  type Survey,
} from "../protocol.js";
import type { Search } from "../search.js";
import { callsOf, earlierOf, hasDouble } from "./calls.js";
import { commandFor } from "./command.js";
import { FlameTree, pathOf } from "./flame-tree.js";
import { Inputs } from "./inputs.js";
import { layOut, locate, zoomFor, zoomOf } from "./layout.js";
import { matchesIn } from "./matches.js";
import { patternFor } from "./pattern.js";
import { setBase } from "./server.js";
import { forStacks } from "./stacks.js";
import { Surveys } from "./surveys.js";
import { Turns } from "./turns.js";

/** A question for a tree, and whether its weights may be negative. */
export type TreeQuestion = Question & { readonly hasNegatives: boolean };
type Grown = Answer<Tree> & { readonly tree: FlameTree };

/** A tree of millions of nodes takes hundreds of megabytes. */
const MOST_KEPT = 3;
const PROGRESS_MS = 50;
/** As shares of the graph's width: where a frame can be seen, and where it can be read. */
const [VISIBLE, READABLE] = [0.002, 0.02];

let inputs: Inputs;
let surveys: Surveys;
const turns = new Turns();

/** Origins and captures are large, and their caveats are among the notes. */
function bare<R extends Report>({ report, notes, isBound }: Answer<R>): Answer<R> {
  return {
    report: { ...report, origins: [], captures: undefined, root: undefined },
    notes,
    isBound,
  };
}

/** Keeps the answers to the latest few questions. */
function recent<Q, A>(answer: (question: Q) => Promise<A>): (question: Q) => Promise<A> {
  const answers = new Map<string, Promise<A>>();
  return (question) => {
    const key = JSON.stringify(question);
    const known = answers.get(key) ?? answer(question);
    answers.delete(key);
    answers.set(key, known);
    known.catch(() => answers.delete(key));
    if (answers.size > MOST_KEPT) answers.delete([...answers.keys()][0]);
    return known;
  };
}

const treeOf = recent(async (question: TreeQuestion): Promise<Grown> => {
  const answer = await inputs.ask<Tree>(question);
  return { ...answer, tree: new FlameTree(answer.report, question.hasNegatives) };
});
const gathered = recent((question: Question) => inputs.ask<Stacks>(question));
const stacksOf = async (question: Question): Promise<Stacks> =>
  (await gathered(forStacks(question))).report;
const strippedIn = ({ query }: Question): string[] => [query.stripPath ?? []].flat().map(String);

const api = {
  open(given: Content, address: string, onProgress: (progress: Progress) => void): void {
    let latest = 0;
    setBase(address);
    inputs = new Inputs(given, (progress) => {
      if (performance.now() - latest < PROGRESS_MS && progress.bytes !== progress.size) return;
      latest = performance.now();
      onProgress(progress);
    });
    surveys = new Surveys(inputs);
  },

  survey: (question: Question): Promise<Survey> => surveys.survey(question),

  /** With a channel, it waits for the main view. */
  table(question: Question, channel?: string): Promise<Answer<Table> | undefined> {
    const ask = async (): Promise<Answer<Table>> => bare(await inputs.ask<Table>(question));
    return channel === undefined ? turns.now(ask) : turns.later(channel, ask);
  },

  source: (question: Question): Promise<Sections | undefined> =>
    turns.later("details", async () => {
      const { report } = await inputs.ask<SourceTable>(question);
      return bare({ report: listing(report), notes: [] }).report;
    }),

  /** The busy weight of each short stretch of time, and the spikes that `timeline` finds. */
  strip: (
    question: Question,
    every: number,
    channel: string,
  ): Promise<{ totals: number[]; spikes: readonly Spike[] } | undefined> =>
    turns.later(channel, async () => {
      const { report: bars } = await inputs.ask<Timeline>({
        ...question,
        query: { ...question.query, every: `${every}ns` },
      });
      const { report } = await inputs.ask<Timeline>(question);
      return { totals: bars.rows.map(({ total }) => total), spikes: report.spikes };
    }),

  graph: (question: TreeQuestion, zoom: string): Promise<Graph> =>
    turns.now(async () => {
      const grown = await treeOf(question);
      return { ...bare(grown), ...layOut(grown.tree, zoomOf(grown.tree, zoom)) };
    }),

  async locate(question: TreeQuestion, zoom: string, path: string): Promise<Box> {
    const { tree } = await treeOf(question);
    return locate(tree, zoomOf(tree, zoom), tree.find(path));
  },

  /** Goes to a path, or one step from it, with a zoom that shows where that is. */
  async go(
    question: TreeQuestion,
    zoom: string,
    path: string,
    direction?: Direction,
  ): Promise<{ at: string; zoom: string; box: Box }> {
    const { tree } = await treeOf(question);
    const chain = direction ? tree.step(tree.find(path), direction) : tree.find(path);
    const fitting = zoomFor(tree, zoom, chain, direction ? VISIBLE : READABLE);
    return { at: pathOf(chain), zoom: fitting, box: locate(tree, zoomOf(tree, fitting), chain) };
  },

  matches: (
    question: TreeQuestion,
    search: Search,
    zoom: string,
    channel = "search",
  ): Promise<Matches | undefined> =>
    turns.later(channel, async () => {
      const { query, hasNegatives } = question;
      const { frames, labels } = groupingOf(query.by as string[] | undefined);
      const stacks = await stacksOf(question);
      // By a label, data without stacks of its own has no frames below the label's values.
      const origins = frames || labels.length === 0 ? [] : (await treeOf(question)).report.origins;
      const hasFrames = origins.length === 0 || origins.some(({ hasStacks }) => hasStacks);
      const grouping = { frames: frames ?? (hasFrames ? "function" : undefined), labels };
      return matchesIn(
        stacks,
        { grouping, inverted: query.inverted === true, hasNegatives },
        search,
        zoom,
      );
    }),

  calls: (question: Question, place: Place): Promise<Calls | undefined> =>
    turns.later("details", async () => {
      const isBound = (await inputs.packOf(question.sources[0][0]))?.cut !== undefined;
      return { ...callsOf(await stacksOf(question), place, strippedIn(question)), isBound };
    }),

  /**
   * The pattern for a function. For a filter, it is identified as `diff` does: in both runs of a diff,
   * and over a store's builds by its name and file. There is none if it would pick another too.
   */
  async pattern(
    question: Question,
    place: Place,
    isForFilter: boolean,
  ): Promise<string | undefined> {
    const { groups, pack } = inputs.content;
    const hasBuilds =
      groups.some(({ files }) => files.some(({ trend }) => trend)) ||
      pack?.related.some(({ name }) => name === "trend");
    const diff = question.sources.length === 2 && !hasBuilds && (await stacksOf(question));
    if (diff && isForFilter && hasDouble(diff, place)) return undefined;
    return patternFor(place, surveys.framesOf(question.sources), {
      mayMove: isForFilter && hasBuilds,
      earlier: diff ? earlierOf(diff, place) : undefined,
      stripPath: strippedIn(question),
    });
  },

  command: (question: Question, paths: readonly string[]): Promise<string | undefined> =>
    commandFor(inputs, question, paths),
};

export type Api = typeof api;
expose(api);
