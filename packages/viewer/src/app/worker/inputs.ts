// The engine, on the page's inputs.
import {
  caveatsOf,
  type InputSource,
  isProfpipeError,
  type Progress,
  type Query,
  type Report,
  type SourcePlugin,
  type Warning,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { createEngine, type Engine } from "@profpipe/engine";
import { lastValueFrom } from "rxjs";
import type { Content, InputFile } from "../../content.js";
import { type Columns, decodeColumns, type Pack } from "../../pack/format.js";
import type { Answer, Question } from "../protocol.js";
import { builtIn } from "./built-in.js";
import { filtersIn } from "./command-line.js";
import { marked, type Plan, planFor } from "./cut.js";
import { replay } from "./replay.js";
import { download, servedRoot } from "./server.js";
import { stackPlugins } from "./stacks.js";
import { heapAnswer } from "./stored-heap.js";
import { amend, type PackQuery, storedTable } from "./stored.js";
import { survey } from "./survey.js";
import { timeOrder } from "./time-order.js";
import { spellFor, withoutFlags } from "./wording.js";

/** A question as the engine gets it. */
interface Request {
  readonly query: Query;
  readonly packs: ReadonlySet<Pack>;
  /** Set if all inputs are in one pack. */
  readonly only: Pack | undefined;
  readonly isFiltered: boolean;
  readonly plan: Plan | undefined;
}

export class Inputs {
  readonly engine: Engine;
  readonly content: Content;
  readonly #onProgress: (progress: Progress) => void;
  readonly #files: Map<string, InputFile>;
  readonly #packs = new Map<string | undefined, Promise<Pack>>();
  readonly #columns = new Map<string, Promise<Columns>>();

  constructor(content: Content, onProgress: (progress: Progress) => void) {
    const named = content.groups.flatMap((group) => group.files);
    const captures = named.flatMap(({ trend }) => trend?.captures ?? []);
    const files = [...captures, ...named, ...(content.attachments ?? [])];
    this.content = content;
    this.#onProgress = onProgress;
    this.#files = new Map(files.map((file) => [file.name, file]));
    const sourceOf = (kind: Plan["source"]): SourcePlugin => ({
      apiVersion: 1,
      name: kind,
      open: async (address, out) => {
        const name = address.slice(kind.length + 1);
        const pack = (await this.packOf(name)) as Pack;
        const packed = kind === "table" ? (pack.cut?.table as string) : pack.columns;
        replay(
          pack,
          await cached(this.#columns, packed, decodeColumns),
          this.fileOf(name).part ?? 0,
          out,
        );
      },
    });
    const plugins = [sourceOf("pack"), sourceOf("table"), ...stackPlugins, survey, timeOrder];
    this.engine = createEngine(builtIn(), plugins, {
      interactive: true,
      resolve: (name) => this.#dataOf(name),
      sourceRoot: content.hasSources ? servedRoot() : undefined,
    });
  }

  fileOf(name: string): InputFile {
    return this.#files.get(name) as InputFile;
  }

  /** Options that the report does not have are left out, so that one set of filters serves every view. */
  async requestOf({ sources, query: given }: Question): Promise<Request> {
    const { applied, pack } = this.content;
    const options = this.engine.optionsOf(String(given.report));
    const known = new Set(options.map(({ name }) => name));
    // A page that was made to show them must not hide them again.
    const showStrings = given.showStrings ?? applied?.showStrings;
    // A pack was scaled up when it was made, or is meant not to be.
    const isPacked =
      given.report !== "trend" &&
      sources.flat().every((name) => this.fileOf(name).part !== undefined);
    const estimate = isPacked ? false : applied?.estimate;
    // An offline page has no demangler.
    const demangle = pack ? false : given.demangle;
    const query: Query = Object.fromEntries(
      Object.entries({ ...given, showStrings, estimate, demangle }).filter(
        ([name]) => name === "report" || known.has(name),
      ),
    );
    const packs = new Set(
      await Promise.all(sources.flat().flatMap((name) => this.packOf(name) ?? [])),
    );
    const filters = filtersIn(query, options).map(({ name }) => name);
    const only = packs.size === 1 ? [...packs][0] : undefined;
    const isStored = ["retained", "why", "trend", "leaks"].includes(String(query.report));
    const plan = only?.cut && !isStored ? planFor(only.cut, query, filters) : undefined;
    return { query, packs, only, isFiltered: filters.length > 0, plan };
  }

  async ask<R extends Report>(question: Question): Promise<Answer<R>> {
    const request = await this.requestOf(question);
    const { packs, plan } = request;
    const warnings: Warning[] = [];
    const report = await this.#reportOf(question, request, warnings).catch((error: unknown) => {
      const isStarted = question.sources.flat().some((name) => this.fileOf(name).url);
      throw isProfpipeError(error) && !isStarted ? new Error(withoutFlags(error.message)) : error;
    });
    const said = warnings.map(({ source, message }) =>
      source === undefined || packs.size > 0 ? message : `${source}: ${message}`,
    );
    const notes = new Set([
      ...said,
      ...[...packs].flatMap(({ caveats }) => caveats),
      ...caveatsOf(report),
    ]);
    return { report: report as R, notes: [...notes], isBound: plan?.isBound };
  }

  async #reportOf({ sources }: Question, request: Request, warnings: Warning[]): Promise<Report> {
    const { query, only, isFiltered, plan } = request;
    const asked = { ...query, isFiltered };
    if (only && (query.report === "retained" || query.report === "why"))
      return heapAnswer(only, asked);
    if (only && (query.report === "trend" || query.report === "leaks"))
      return this.#wholeTable(sources[0][0], only, asked);

    const named = sources.map((side) =>
      side.map((name) =>
        this.fileOf(name).part === undefined ? name : `${plan?.source ?? "pack"}:${name}`,
      ),
    );
    const cutRows = query.report === "diff" && plan && { cutRows: plan.cutRows };
    const report = await lastValueFrom(
      this.engine.run(
        named,
        { ...query, ...cutRows },
        {
          spell: spellFor(this.fileOf(sources[0][0]).dropped !== undefined),
          onProgress: this.#onProgress,
          onWarning: (warning) => void warnings.push(warning),
        },
      ),
    );
    return only ? amend(only, asked, plan ? marked(report, plan) : report) : report;
  }

  /** A pack is the sum of its captures, so only the server can tell them apart. */
  async #wholeTable(name: string, pack: Pack, query: PackQuery): Promise<Report> {
    const url = this.fileOf(name).trend?.url;
    if (url === undefined) return storedTable(pack, query);
    const response = await download(`${url};${encodeURIComponent(JSON.stringify(query))}`, name);
    const { report, error } = (await response.json()) as { report: Report; error?: string };
    if (error !== undefined) throw new Error(error);
    return report;
  }

  packOf(name: string): Promise<Pack> | undefined {
    const { url, part } = this.fileOf(name);
    if (part === undefined) return undefined;
    return cached(
      this.#packs,
      url,
      async () =>
        (url === undefined ? this.content.pack : await (await download(url, name)).json()) as Pack,
    );
  }

  #dataOf(name: string): InputSource {
    const { dropped, url = "", size = 0 } = this.fileOf(name);
    function stream(): ReadableStream<Uint8Array> {
      const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
      download(url, name)
        .then(
          ({ body }) => body?.pipeTo(writable),
          (error: unknown) => writable.abort(error),
        )
        .catch(() => undefined);
      return readable;
    }
    return { name, data: dropped ?? { size, stream } };
  }
}
