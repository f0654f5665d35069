import { once } from "node:events";
import { type InputSource, type Query, sourceRoot } from "@profpipe/core";
import { cached, sourceFor } from "@profpipe/core/internal";
import { createPreset, type DeclaredOption } from "@profpipe/preset";
import { type SiteContent, type SiteFile, viewerSite } from "@profpipe/viewer";
import { InvalidArgumentError } from "commander";
import open from "open";
import type { CommandDefinition, Plugins } from "../command.js";
import { addReportFlags } from "../flags/flags.js";
import { STORES } from "../plugins/stores.js";
import type { Session } from "../session.js";
import {
  lookUpSources,
  partsOf,
  refuseOverlap,
  siteFile,
  stacksFile,
  storesIn,
  storeStateOf,
} from "../view/files.js";
import { serve } from "../view/server.js";

type ViewFlags = Query & { readonly open: boolean; readonly port?: number };

type Site = ReturnType<typeof viewerSite>;

const OF_DIFF = ["metric", "by", "runs", "normalize"];
/** Each keeps the sums of its stores in memory. */
const MOST_SITES = 4;

export const command: CommandDefinition<ViewFlags> = {
  arguments: "[file...]",
  description:
    "Opens captures in the browser: flame graphs, callers, source and a timeline, or a heap's classes " +
    "and dominators. Two files give a diff, and several heaps the leak report. With no file, the page " +
    "takes dropped ones. It is served to this machine alone, until Ctrl-C. Source maps are applied " +
    "unless you give --no-source-maps.",
  examples: [
    ["view app.cpuprofile", "where the time goes, down to the line"],
    ["view 1.heapsnapshot 2.heapsnapshot 3.heapsnapshot", "what leaks, and what holds it"],
    ["view 'store:builds?since=30d'", "a month of captures added up, and their trend"],
    ["view --runs before/ after/", "what really changed, with noise in grey"],
    [
      "view track.dump --no-open --port 8080",
      "on a remote machine, behind ssh -L 8080:127.0.0.1:8080",
    ],
  ],
  addFlags(command, plugins) {
    command.option("--no-open", "only print the address");
    command.option("--port <n>", "the port to listen on (default: a free one)", parsePort);
    addReportFlags(command, { name: "view" }, plugins, { only: optionsOf(plugins) });
  },
  async run(session, inputs) {
    const { open: opens, port = 0 } = session.flags;
    const { server, address } = await serve(await siteOf(session, inputs), port);
    process.stdout.write(`${address}\n`);
    session.tell("The viewer is at this address until you press Ctrl-C.");
    const complain = (): void =>
      session.tell("No browser could be started, so open the address yourself.");
    if (opens) await open(address).then((child) => child.on("error", complain), complain);
    await once(server, "close");
  },
};

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Expected a port, from 0 to 65535.");
}

function optionsOf(plugins: Plugins): DeclaredOption[] {
  return plugins
    .optionsOf("diff")
    .filter(
      ({ name, group }) => OF_DIFF.includes(name) || group === "filters" || group === "input",
    );
}

/** A page that is loaded gets the stores as they are then. One that is open keeps what it began with. */
async function siteOf(session: Session<ViewFlags>, inputs: readonly string[]): Promise<Site> {
  const files = new Map<string, Promise<SiteFile>>();
  const sites: Site[] = [];
  let known: string | undefined;
  async function refresh(): Promise<void> {
    const state = await storeStateOf(inputs);
    if (state === known) return;
    const content = await contentOf(session, inputs, (path) => cached(files, path, siteFile));
    sites.unshift(viewerSite(content));
    sites.splice(MOST_SITES);
    known = state;
  }
  await refresh();
  return async (path) => {
    if (path === "")
      await refresh().catch((error: Error) =>
        session.tell(`The page is not up to date: ${error.message}`),
      );
    for (const site of sites) {
      const resource = await site(path);
      if (resource) return resource;
    }
    return undefined;
  };
}

async function contentOf(
  session: Session<ViewFlags>,
  inputs: readonly string[],
  plainFile: (path: string) => Promise<SiteFile>,
): Promise<SiteContent> {
  const plugins = session.preset as Plugins;
  const { modules } = plugins;
  const given = optionsOf(plugins).filter(({ name }) => session.flags[name] !== undefined);
  const flagsOf = (picks: (option: DeclaredOption) => boolean): Query =>
    Object.fromEntries(given.filter(picks).map(({ name }) => [name, session.flags[name]]));
  // The page gets the sum of a store's captures, which has lost their labels.
  const hasStores = (await storesIn(inputs)).length > 0;
  const isFixed = ({ name, plugin }: DeclaredOption): boolean =>
    name === "estimate" || modules.has(plugin) || (name === "where" && hasStores);
  const onReading = flagsOf((option) => option.group === "input" || isFixed(option));

  // The page has only our own importers and operators, so what needs any other is read here.
  const hasOthers = [...plugins.importers, ...plugins.operators].some((each) => modules.has(each));
  const fileOf = async (path: string): Promise<SiteFile> =>
    hasOthers || sourceFor(path, plugins.sources)
      ? stacksFile(session, path, onReading)
      : plainFile(path);
  // Two inputs are compared, and more are added up.
  if (inputs.length > 2) await refuseOverlap(inputs);
  const groups = await Promise.all(
    inputs.map(async (name) => {
      const parts = await partsOf(name, session.flags.runs === true);
      return { name, files: await Promise.all(parts.map(fileOf)) };
    }),
  );
  const attached = Object.values(flagsOf(({ type }) => type === "file")).map(String);

  const { sourceRoot: folder, sourceMaps = true, internal, stripPath } = session.flags;
  const files = new Map(groups.flatMap((group) => group.files).map((file) => [file.name, file]));
  const resolve = (name: string): InputSource => {
    const file = files.get(name);
    return file && "open" in file ? { name, data: file.open() } : name;
  };
  return {
    groups,
    attachments: await Promise.all(attached.map(plainFile)),
    query: flagsOf((option) => !isFixed(option)),
    applied: {
      ...flagsOf(isFixed),
      plugin: [...new Set(modules.values())],
    },
    sources: {
      root: sourceRoot(folder as string | undefined),
      run(report, root) {
        const added = [...modules.keys()].filter((each) => each !== undefined);
        const preset = createPreset([...STORES, ...added], { sourceRoot: root, resolve });
        const query = { ...onReading, report, sourceMaps, internal, stripPath, partial: true };
        return lookUpSources(preset, [...files.keys()], query);
      },
    },
  };
}
