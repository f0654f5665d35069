// The captures and sources that `view` hands to the page.
import { createReadStream } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { ProfpipeError, type Query, type Report, type Stacks, unreadable } from "@profpipe/core";
import { sourceFor } from "@profpipe/core/internal";
import type { Preset } from "@profpipe/preset";
import type { StoredCapture } from "@profpipe/store";
import type { SiteFile, SiteTrend } from "@profpipe/viewer";
import { lastValueFrom } from "rxjs";
import { dumpsIn, filesIn } from "../commands/report.js";
import { STORES } from "../plugins/stores.js";
import type { Session } from "../session.js";
import { withStore } from "../store/open.js";

const CHANGED = "The store has changed since this page was loaded. Reload it to see the change.";

/** A pipe gives its bytes once, so they are kept for a page that is reloaded. */
export async function siteFile(name: string): Promise<SiteFile> {
  try {
    const stats = name === "-" ? undefined : await stat(name);
    if (stats?.isFile()) {
      await access(name, constants.R_OK);
      return { name, size: stats.size, open: () => createReadStream(name) };
    }
    const bytes = await buffer(stats ? createReadStream(name) : process.stdin);
    return { name, size: bytes.length, open: () => Readable.from([bytes]) };
  } catch (error) {
    throw unreadable(name, error);
  }
}

/** Reads an input that the page could not, as for an offline page. */
export async function stacksFile(session: Session, name: string, flags: Query): Promise<SiteFile> {
  const trend = sourceFor(name, STORES) ? await trendOf(session, name, flags) : undefined;
  const stacks = await stacksOf(session, name, flags);
  return { name, stacks: async () => stacks, trend };
}

function stacksOf(session: Session, name: string, flags: Query): Promise<Stacks> {
  const query = { ...flags, report: "convert", to: "html" };
  return lastValueFrom(session.run([name], query)) as Promise<Stacks>;
}

function capturesAt(address: string): Promise<StoredCapture[]> {
  return withStore(address, {}, (store, selection) => store.list(selection));
}

/** The address of just these captures of a store. */
function addressOf(address: string, captures: readonly StoredCapture[]): string {
  return `${address.split("?")[0]}?${captures.map(({ id }) => `capture=${id}`).join("&")}`;
}

export async function storesIn(inputs: readonly string[]): Promise<string[]> {
  return (await Promise.all(inputs.map(dumpsIn))).flat().filter((each) => sourceFor(each, STORES));
}

/** It changes when one of the stores among the inputs gains or loses a capture that they select. */
export async function storeStateOf(inputs: readonly string[]): Promise<string> {
  return idsOf((await Promise.all((await storesIn(inputs)).map(capturesAt))).flat());
}

function idsOf(captures: readonly StoredCapture[]): string {
  return captures.map(({ id }) => id).join();
}

/** The files of an input. A page compares runs by file, so for that each stored capture is one. */
export async function partsOf(input: string, areRuns: boolean): Promise<string[]> {
  const files = areRuns ? filesIn(input) : await dumpsIn(input);
  if (!areRuns || !sourceFor(files[0], STORES)) return files;
  const captures = await capturesAt(files[0]);
  return captures.length > 1 ? captures.map((each) => addressOf(files[0], [each])) : files;
}

/** The page gets each address as a sum, and so could not count once what two of them select. */
export async function refuseOverlap(inputs: readonly string[]): Promise<void> {
  const seen = new Set<string>();
  for (const address of await storesIn(inputs)) {
    for (const { id, time } of await capturesAt(address)) {
      if (seen.size < seen.add(`${id} ${time}`).size) continue;
      const hint = "Select them with one address.";
      throw new ProfpipeError("usage", `the capture ${id} is selected twice`, {
        source: address,
        hint,
      });
    }
  }
}

async function trendOf(
  session: Session,
  address: string,
  flags: Query,
): Promise<SiteTrend | undefined> {
  const captures = await capturesAt(address);
  if (captures.length < 2) return undefined;
  const names = new Set(captures.flatMap(({ labels }) => Object.keys(labels)));
  return {
    labels: [...names].filter((name) =>
      captures.some(({ labels }) => labels[name] !== captures[0].labels[name]),
    ),
    // One that a condition leaves empty would count as a run of nothing.
    captures: (flags.where ? [] : captures).map((capture) => {
      const name = addressOf(address, [capture]);
      const { time, labels } = capture;
      return { name, time, labels, stacks: () => stacksOf(session, name, flags) };
    }),
    // The page's other tabs have the captures as they were, so its trend must too.
    async run(query) {
      const hasChanged = idsOf(await capturesAt(address)) !== idsOf(captures);
      const source = hasChanged ? addressOf(address, captures) : address;
      const where = [flags.where ?? [], query.where ?? []].flat() as string[];
      const report = await lastValueFrom(
        session.preset.run(source, { ...query, ...flags, where, report: "trend" }),
      );
      return hasChanged ? { ...report, notes: [CHANGED, ...(report.notes ?? [])] } : report;
    },
  };
}

/** Runs a query for the files that it looks up, and says whether source maps came into it. */
export async function lookUpSources(
  preset: Preset,
  names: readonly string[],
  query: Query,
): Promise<boolean> {
  let hasMaps = false;
  // One at a time, since they may be of kinds that cannot be added.
  for (const name of names) {
    const codes = new Set<string>();
    const run = (metric?: string): Promise<Report | undefined> =>
      lastValueFrom(
        preset.run(name, { ...query, metric }, { onWarning: ({ code }) => codes.add(code) }),
      )
        // The page meets the same fault when it reads the capture, and says so there.
        .catch(() => void codes.add("no-match"));
    const { metrics = [], defaultMetric } = (await run())?.origins.at(0) ?? {};
    hasMaps ||= query.sourceMaps === true && !codes.has("no-match");
    // A function is listed only in the metrics in which it has weight.
    for (const { name } of query.report === "source" ? metrics : [])
      if (name !== defaultMetric) await run(name);
  }
  return hasMaps;
}
