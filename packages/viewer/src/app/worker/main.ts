// What the page can ask. Every figure comes from a query to the engine.
import {
  type Place,
  type Progress,
  type Report,
  type Sections,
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
  type Direction,
  type Graph,
  type Matches,
  type Question,
  type Survey,
} from "../protocol.js";
import type { Search } from "../search.js";
import { commandLine } from "./command-line.js";
import { FlameTree, pathOf } from "./flame-tree.js";
import { Inputs } from "./inputs.js";
import { layOut, locate, zoomFor, zoomOf } from "./layout.js";
import { matchesIn } from "./matches.js";
import { patternFor } from "./pattern.js";
import { setBase } from "./server.js";
import { Turns } from "./turns.js";

/** A question for a tree, and whether its weights may be negative. */
export type TreeQuestion = Question & { readonly hasNegatives: boolean };
type Grown = Answer<Tree> & { readonly tree: FlameTree };

/** A tree of millions of nodes takes hundreds of megabytes. */
const MOST_TREES = 3;
const PROGRESS_MS = 50;
/** As shares of the graph's width: where a frame can be seen, and where it can be read. */
const [VISIBLE, READABLE] = [0.002, 0.02];

let content: Content;
let inputs: Inputs;
const turns = new Turns();
const trees = new Map<string, Promise<Grown>>();

/** Origins and captures are large, and their caveats are among the notes. */
function bare<R extends Report>({ report, notes }: Answer<R>): Answer<R> {
  return { report: { ...report, origins: [], captures: undefined, root: undefined }, notes };
}

function treeOf(question: TreeQuestion): Promise<Grown> {
  const key = JSON.stringify(question);
  const grown =
    trees.get(key) ??
    inputs
      .ask<Tree>(question)
      .then((answer) => ({ ...answer, tree: new FlameTree(answer.report, question.hasNegatives) }));
  trees.delete(key);
  trees.set(key, grown);
  grown.catch(() => trees.delete(key));
  if (trees.size > MOST_TREES) trees.delete([...trees.keys()][0]);
  return grown;
}

const api = {
  open(given: Content, address: string, onProgress: (progress: Progress) => void): void {
    let latest = 0;
    setBase(address);
    content = given;
    inputs = new Inputs(given, (progress) => {
      if (performance.now() - latest < PROGRESS_MS && progress.bytes !== progress.size) return;
      latest = performance.now();
      onProgress(progress);
    });
  },

  survey: (question: Question): Promise<Survey> => inputs.survey(question),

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
    return locate(tree, zoomOf(tree, zoom), tree.follow(path));
  },

  /** Goes to a path, or one step from it, with a zoom that shows where that is. */
  async go(
    question: TreeQuestion,
    zoom: string,
    path: string,
    direction?: Direction,
  ): Promise<{ at: string; zoom: string; box: Box }> {
    const { tree } = await treeOf(question);
    const chain = direction ? tree.step(tree.follow(path), direction) : tree.follow(path);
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
      const { pattern: match, namesOnly } = search;
      const { tree } = await treeOf({
        ...question,
        query: { ...question.query, match, namesOnly },
      });
      return matchesIn(tree, search, zoom);
    }),

  pattern: (place: Place, mayMove: boolean): string => patternFor(place, inputs.frames, mayMove),

  command: (paths: readonly string[], query: Question["query"]): string | undefined =>
    commandLine(paths, query, content.applied ?? {}, inputs.engine.optionsOf(String(query.report))),
};

export type Api = typeof api;
expose(api);
