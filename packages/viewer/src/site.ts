import {
  caveatsOf,
  isProfpipeError,
  type Query,
  type Report,
  type SourceFile,
  type SourceRoot,
  type Stacks,
} from "@profpipe/core";
import {
  type CaptureFacts,
  type InputFile,
  lookupKey,
  type Lookups,
  SOURCE_STAGES,
} from "./content.js";
import { documentOf } from "./document.js";
import { packStacks } from "./pack/pack.js";

/** A capture: bytes for the page to read or, where only the server can read it, stacks. */
export type SiteFile =
  | { readonly name: string; readonly size: number; open(): AsyncIterable<Uint8Array> }
  | { readonly name: string; stacks(): Promise<Stacks>; readonly trend?: SiteTrend };

/** For an input that is many captures, which the page has only as their sum. */
export interface SiteTrend {
  /** Those that it can go by. */
  readonly labels: readonly string[];
  /** Each of them alone, for comparing two rows. */
  readonly captures: readonly (CaptureFacts & { stacks(): Promise<Stacks> })[];
  /** Gives the report `trend`. The query has only filters on stacks, `by`, `metric` and `section`. */
  run(query: Query): Promise<Report>;
}

export interface SiteContent {
  /** The inputs as they were named, each a file or a folder of files. With none, the page asks for some. */
  readonly groups: readonly { readonly name: string; readonly files: readonly SiteFile[] }[];
  /** The files that the query's options name. */
  readonly attachments?: readonly SiteFile[];
  /** The flags that the viewer starts with. */
  readonly query?: Query;
  /** Flags that the stacks were made with, for the command lines that the page shows. */
  readonly applied?: Query;
  readonly sources?: {
    readonly root: SourceRoot;
    /**
     * Runs this report on the captures with this root, and says whether source maps came into it.
     * Only what it looks up there is ever served.
     */
    readonly run: (report: string, root: SourceRoot) => Promise<boolean>;
  };
}

export interface Resource {
  /** The media type. */
  readonly type: string;
  readonly body: AsyncIterable<Uint8Array> | Iterable<string>;
}

/** Gets what follows a `;` in the path. */
type Route = (argument?: string) => Resource | Promise<Resource>;

/** A pack is one string, and V8's end at 512 MB. */
const PACK_BYTES = 200_000_000;
const SMALL_BYTES = 4_000_000;
/** All that a request may set. None of them names a file. */
const TREND_OPTIONS = [
  ...["by", "metric", "section", "where", "busy", "ownership", "estimate", "per", "stripPath"],
  ...["focus", "alsoFocus", "ignore", "showFrom", "show", "hide", "own", "recursion", "internal"],
  ...["labelRoot", "labelLeaf"],
];
const REPORT_OF_STAGE = { maps: "top", text: "source" };

/** Over all sites, so that one server can answer for an earlier site too. */
let routeCount = 0;

/**
 * What a server is to answer for each path, relative to the page, whose own is empty. Files go by
 * number, so no request names a path on disk. Listening, and keeping others out, is the server's job.
 */
export function viewerSite(content: SiteContent): (path: string) => Promise<Resource | undefined> {
  const routes = new Map<string, Route>();
  const text = (type: string, ...body: string[]): Resource => ({
    type: `${type}; charset=utf-8`,
    body,
  });
  const json = (value: unknown): Resource => text("application/json", JSON.stringify(value));
  function route(answer: Route): string {
    const path = `files/${routeCount++}`;
    routes.set(path, answer);
    return path;
  }

  function offer(file: SiteFile): InputFile {
    const { name } = file;
    if ("stacks" in file) {
      const url = route(async () => json(await packStacks(await file.stacks(), PACK_BYTES)));
      const { trend } = file;
      if (!trend) return { name, url, part: 0 };
      const ofTrend = route(async (query) => json(await trendOf(trend, query)));
      const captures = trend.captures.map(({ time, labels, ...own }) => ({
        ...offer(own),
        time,
        labels,
      }));
      return { name, url, part: 0, trend: { url: ofTrend, labels: trend.labels, captures } };
    }
    const url = route(() => ({ type: "application/octet-stream", body: file.open() }));
    return { name, url, size: file.size };
  }

  async function lookUp(
    { root, run }: NonNullable<SiteContent["sources"]>,
    report: string,
  ): Promise<Resource> {
    const files: Lookups["files"] = {};
    const describe = (file: SourceFile): Lookups["files"][string] => {
      const { path, isInside, hasMoved, modified } = file;
      const url = isInside ? route(() => json(file.read() ?? null)) : undefined;
      return { path, isInside, hasMoved, modified, url };
    };
    const find: SourceRoot["find"] = (path, options) => {
      const found = root.find(path, options);
      files[lookupKey(path, options?.exact)] ??= found ? describe(found) : null;
      // As in the page, so that a script outside the root leads to no further file.
      return found && !found.isInside ? { ...found, read: () => undefined } : found;
    };
    const hasMaps = await run(report, { find });
    return json({ files, hasMaps } satisfies Lookups);
  }

  const { groups, attachments = [], query = {}, applied, sources } = content;
  const page = documentOf({
    groups: groups.map(({ name, files }) => ({ paths: [name], files: files.map(offer) })),
    attachments: attachments.map(offer),
    query,
    applied,
    hasSources: sources !== undefined,
  });
  routes.set("", () => text("text/html", ...page));
  routes.set("demangler.js", async () =>
    text("text/javascript", (await import("./generated/demangler.js")).demangler),
  );
  for (const stage of SOURCE_STAGES) {
    let answer: Promise<Resource> | undefined;
    if (sources)
      routes.set(`sources/${stage}`, () => (answer ??= lookUp(sources, REPORT_OF_STAGE[stage])));
  }
  // While the browser starts. A large file may be a heap, which needs none of it.
  const size = groups
    .flatMap(({ files }) => files)
    .reduce((sum, file) => sum + ("size" in file ? file.size : Infinity), 0);
  if (size < SMALL_BYTES) void routes.get("sources/maps")?.();
  return async (path) => {
    const [name, argument] = path.split(";");
    return routes.get(name)?.(argument);
  };
}

async function trendOf(trend: SiteTrend, encoded = "{}"): Promise<object> {
  const asked = JSON.parse(decodeURIComponent(encoded)) as Query;
  try {
    const report = await trend.run(
      Object.fromEntries(TREND_OPTIONS.map((name) => [name, asked[name]])),
    );
    return { report: { ...report, origins: [], captures: undefined, notes: caveatsOf(report) } };
  } catch (error) {
    if (!isProfpipeError(error)) throw error;
    return { error: error.message };
  }
}
