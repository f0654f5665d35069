// What the page must know of some inputs before it can offer views, and the frames that they have.
import { type Frame, type Query, type Sections, sectionName, type Table } from "@profpipe/core";
import type { DiffTable } from "@profpipe/reducer-diff";
import type { LeaksTable, RetainedRow } from "@profpipe/reducer-heap";
import type { MemoryTimeline } from "@profpipe/reducer-timeline";
import type { Pack } from "../../pack/format.js";
import type { Question, Survey } from "../protocol.js";
import type { Inputs } from "./inputs.js";
import { memoryOf } from "./memory.js";
import { lookupsOf } from "./server.js";
import { explanationsIn } from "./stored-heap.js";
import { storedOf, trendIn } from "./stored.js";
import type { Surveyed } from "./survey.js";

/** Only these can have a source map. */
const mayBeScript = ({ func }: Frame): boolean =>
  func.column > 0 || /\.[cm]?[jt]sx?\b/.test(func.file);

export class Surveys {
  readonly #inputs: Inputs;
  readonly #frames = new Map<string, Surveyed["frames"]>();

  constructor(inputs: Inputs) {
    this.#inputs = inputs;
  }

  /** Those of other inputs would pass for namesakes. */
  framesOf(sources: Question["sources"]): Frame[] {
    return this.#frames.get(JSON.stringify(sources))?.flat() ?? [];
  }

  async survey({ sources, query: given }: Question): Promise<Survey> {
    const inputs = this.#inputs;
    const query = { ...given, sourceMaps: false, section: undefined };
    const run = async (section?: string): Promise<Surveyed> =>
      (await inputs.ask<Surveyed>({ sources, query: { ...query, report: "survey", section } }))
        .report;
    let report = await run();
    const { sections } = report.survey;
    let section: string | undefined;
    if (sections.length > 0) {
      const wanted = given.section ?? (await this.#mostChanged({ sources, query }));
      report = await run((section = String(wanted ?? report.firstFilled ?? sections[0])));
    }
    this.#frames.set(JSON.stringify(sources), report.frames);

    const pack = await inputs.packOf(sources[0][0]);
    const { trend } = inputs.fileOf(sources[0][0]);
    return {
      ...report.survey,
      ...(pack ? ofPack(pack, report.survey) : this.#mapping(report, given)),
      ...(trend && sources.flat().length === 1 && { trend: { labels: trend.labels } }),
      labelFrames: await this.#labelFrames({ sources, query: { ...query, section } }),
      sections,
      section,
    };
  }

  /** Of two runs, the section that both have and that has changed most. */
  async #mostChanged({ sources, query }: Question): Promise<string | undefined> {
    if (sources.length !== 2) return undefined;
    const asked = this.#inputs.ask<Sections<DiffTable>>({
      sources,
      query: { ...query, report: "diff" },
    });
    const { sections = [], captures = [] } = (await asked.catch(() => undefined))?.report ?? {};
    const isInBoth = ({ name }: DiffTable): boolean =>
      captures.filter(({ origin }) => sectionName(origin) === name).length >= sources.flat().length;
    const sizeOf = ({ rows }: DiffTable): number =>
      rows.reduce((sum, { delta }) => sum + Math.abs(delta), 0);
    const changed = sections.filter((each) => isInBoth(each) && each.rows.length > 0);
    return changed.sort((a, b) => sizeOf(b) - sizeOf(a)).at(0)?.name;
  }

  #mapping(
    { survey, frames }: Surveyed,
    { sourceMaps }: Query,
  ): Pick<Survey, "isMapped" | "lacksMaps"> {
    // A heap is mapped only if asked, since the server would have to read it too.
    if (survey.isHeap) {
      const isMapped = sourceMaps === true;
      return {
        isMapped,
        lacksMaps: !isMapped && survey.formats.some((each) => each.startsWith("v8")),
      };
    }
    const hasScripts = frames.some((all) => all.some(mayBeScript));
    const looks = this.#inputs.content.hasSources === true && sourceMaps !== false;
    return {
      isMapped: hasScripts && looks && lookupsOf("maps").hasMaps,
      lacksMaps: hasScripts && !looks,
    };
  }

  async #labelFrames({ sources, query }: Question): Promise<Survey["labelFrames"]> {
    const frames = new Map<string, Record<string, string | number>>();
    for (const key of [query.labelRoot ?? [], query.labelLeaf ?? []]
      .flat()
      .flatMap((each) => String(each).split(","))) {
      for (const side of sources) {
        const asked = { sources: [side], query: { ...query, report: "top", by: [key] } };
        const { report } = await this.#inputs.ask<Table<RetainedRow>>(asked);
        for (const value of report.rows.flatMap(({ labels }) => labels?.[key] ?? []))
          frames.set(typeof value === "number" ? `${key} ${value}` : value, { [key]: value });
      }
    }
    return frames;
  }
}

function ofPack(pack: Pack, { keys }: Survey): Partial<Survey> {
  const { formats, isHeap, isPlain, cut } = pack;
  const listed = storedOf<Table<RetainedRow>>(pack, "object")?.rows.map(({ id }) => id);
  return {
    formats,
    isHeap,
    // A pack lacks the hidden frames that say which package is loading.
    keys: isPlain
      ? ["function", ...(!cut && keys.includes("file") ? ["file"] : [])]
      : keys.filter((key) => key !== "package"),
    cut: cut && { hasBounds: !cut.hasNegatives },
    hasObjects: listed !== undefined,
    objects: listed && { listed: new Set(listed), explained: new Set(explanationsIn(pack).keys()) },
    leaks: storedOf<LeaksTable>(pack, "leaks")?.dumps,
    trend: trendIn(pack),
    memory: memoryOf(storedOf<MemoryTimeline>(pack, "memory")),
  };
}
