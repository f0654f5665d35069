import type { SourcePlugin } from "@profpipe/core";

/** A source whose package is loaded when one of its addresses is first opened. */
function lazily(
  name: string,
  description: string,
  load: () => Promise<SourcePlugin[]>,
): SourcePlugin {
  return {
    apiVersion: 1,
    name,
    description,
    open: async (...args) => (await load()).find((each) => each.name === name)?.open(...args),
  };
}

const folder = async (): Promise<SourcePlugin[]> => [
  (await import("@profpipe/store")).folderSource(),
];
const clickhouse = async (): Promise<SourcePlugin[]> =>
  (await import("@profpipe/store-clickhouse")).clickhouseSources();

export const STORES: readonly SourcePlugin[] = [
  lazily("store", "a store in a folder: store:FOLDER?LABEL=VALUE&since=7d", folder),
  lazily(
    "clickhouse",
    "a store in ClickHouse: clickhouse://HOST:PORT/DATABASE?LABEL=VALUE",
    clickhouse,
  ),
  lazily("clickhouses", "the same, with TLS", clickhouse),
];
