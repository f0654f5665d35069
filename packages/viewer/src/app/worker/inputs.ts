// The engine, on the page's inputs.
import {
  caveatsOf,
  type Frame,
  type InputSource,
  type Progress,
  type Query,
  type Report,
  type SourcePlugin,
  type Warning,
} from "@profpipe/core";
import { asFlag, cached } from "@profpipe/core/internal";
import { createEngine, type Engine } from "@profpipe/engine";
import { lastValueFrom } from "rxjs";
import type { Content, InputFile } from "../../content.js";
import { type Columns, decodeColumns, MERGED, type Pack } from "../../pack/format.js";
import type { Answer, Question, Survey } from "../protocol.js";
import { builtIn } from "./built-in.js";
import { match } from "./match.js";
import { replay } from "./replay.js";
import { download, lookupsOf, servedRoot } from "./server.js";
import { amend, heapAnswer, type PackQuery, storedOf, storedTrend, trendIn } from "./stored.js";
import { survey, type Surveyed } from "./survey.js";
import { timeOrder } from "./time-order.js";

/** Only these can have a source map. */
const mayBeScript = ({ func }: Frame): boolean =>
  func.column > 0 || /\.[cm]?[jt]sx?\b/.test(func.file);

export class Inputs {
  readonly engine: Engine;
  readonly #content: Content;
  readonly #onProgress: (progress: Progress) => void;
  readonly #files: Map<string, InputFile>;
  readonly #packs = new Map<string | undefined, Promise<Pack>>();
  readonly #columns = new Map<Pack, Promise<Columns>>();
  readonly #frames = new Set<readonly Frame[]>();

  constructor(content: Content, onProgress: (progress: Progress) => void) {
    const files = [
      ...content.groups.flatMap((group) => group.files),
      ...(content.attachments ?? []),
    ];
    this.#content = content;
    this.#onProgress = onProgress;
    this.#files = new Map(files.map((file) => [file.name, file]));
    const packs: SourcePlugin = {
      apiVersion: 1,
      name: "pack",
      open: async (address, out) => {
        const name = address.slice("pack:".length);
        const pack = (await this.#packOf(name)) as Pack;
        const columns = await cached(this.#columns, pack, () => decodeColumns(pack.columns));
        replay(pack, columns, this.#files.get(name)?.part ?? 0, out);
      },
    };
    this.engine = createEngine(builtIn(), [packs, match, survey, timeOrder], {
      interactive: true,
      resolve: (name) => this.#dataOf(name),
      sourceRoot: content.hasSources ? servedRoot() : undefined,
    });
  }

  /** All that were surveyed. */
  get frames(): Frame[] {
    return [...this.#frames].flat();
  }

  /** Options that the report does not have are left out, so that one set of filters serves every view. */
  async ask<R extends Report>({ sources, query: given }: Question): Promise<Answer<R>> {
    const options = this.engine.optionsOf(String(given.report));
    const known = new Set(options.map(({ name }) => name));
    // A page that was made to show them must not hide them again.
    const showStrings = given.showStrings ?? this.#content.applied?.showStrings;
    // A pack was scaled up when it was made, or is meant not to be.
    const isPacked =
      given.report !== "trend" &&
      sources.flat().every((name) => this.#files.get(name)?.part !== undefined);
    const estimate = isPacked ? false : this.#content.applied?.estimate;
    // An offline page has no demangler.
    const demangle = this.#content.pack ? false : given.demangle;
    const query: Query = Object.fromEntries(
      Object.entries({ ...given, showStrings, estimate, demangle }).filter(
        ([name]) => name === "report" || known.has(name),
      ),
    );
    const packs = new Set(
      await Promise.all(sources.flat().flatMap((name) => this.#packOf(name) ?? [])),
    );
    const only = packs.size === 1 ? [...packs][0] : undefined;
    const isFiltered =
      query.normalize === true ||
      options.some(
        ({ name, group, value }) =>
          group === "filters" && [query[name] ?? []].flat().some((each) => each && each !== value),
      );
    const asked = { ...query, isFiltered };
    const warnings: Warning[] = [];
    let report: Report;
    if (only && (query.report === "retained" || query.report === "why"))
      report = heapAnswer(only, asked);
    else if (only && query.report === "trend")
      report = await this.#trend(sources[0][0], only, asked);
    else {
      const named = sources.map((side) =>
        side.map((name) => (this.#files.get(name)?.part === undefined ? name : `pack:${name}`)),
      );
      const listeners = {
        spell: asFlag,
        onProgress: this.#onProgress,
        onWarning: (warning: Warning) => void warnings.push(warning),
      };
      report = await lastValueFrom(this.engine.run(named, query, listeners));
      if (only) report = amend(only, asked, report);
    }
    const said = warnings.map(({ source, message }) =>
      source === undefined || packs.size > 0 ? message : `${source}: ${message}`,
    );
    const notes = new Set([
      ...said,
      ...[...packs].flatMap(({ caveats }) => caveats),
      ...caveatsOf(report),
    ]);
    return { report: report as R, notes: [...notes] };
  }

  async survey({ sources, query: given }: Question): Promise<Survey> {
    const run = (more: Query): Promise<Answer<Surveyed>> =>
      this.ask<Surveyed>({
        sources,
        query: { ...given, report: "survey", sourceMaps: false, section: undefined, ...more },
      });
    let { report } = await run({});
    const { sections } = report.survey;
    const section =
      sections.length > 0 ? String(given.section ?? report.firstFilled ?? sections[0]) : undefined;
    if (section !== undefined) ({ report } = await run({ section }));
    for (const frames of report.frames) this.#frames.add(frames);

    const pack = await this.#packOf(sources[0][0]);
    const mayMap =
      this.#content.hasSources === true && !pack && report.frames.flat().some(mayBeScript);
    // A heap is mapped only if asked, since the server would have to read it too.
    const isMapped = report.survey.isHeap
      ? given.sourceMaps === true
      : mayMap && lookupsOf("maps").hasMaps;
    const packed = pack && {
      formats: pack.formats,
      isHeap: pack.isHeap,
      isReduced: pack.texts.includes(MERGED),
      hasObjects: storedOf(pack, "object") !== undefined,
      trend: this.#files.get(sources[0][0])?.trend ?? trendIn(pack),
    };
    return { ...report.survey, ...packed, sections, section, isMapped };
  }

  /** A pack is the sum of its captures, so only the server can tell them apart. */
  async #trend(name: string, pack: Pack, query: PackQuery): Promise<Report> {
    const url = this.#files.get(name)?.trend?.url;
    if (url === undefined) return storedTrend(pack, query);
    const response = await download(`${url};${encodeURIComponent(JSON.stringify(query))}`, name);
    const { report, error } = (await response.json()) as { report: Report; error?: string };
    if (error !== undefined) throw new Error(error);
    return report;
  }

  #packOf(name: string): Promise<Pack> | undefined {
    const { url, part } = this.#files.get(name) as InputFile;
    if (part === undefined) return undefined;
    return cached(
      this.#packs,
      url,
      async () =>
        (url === undefined ? this.#content.pack : await (await download(url, name)).json()) as Pack,
    );
  }

  #dataOf(name: string): InputSource {
    const { dropped, url = "", size = 0 } = this.#files.get(name) as InputFile;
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
