import { ProfpipeError } from "@profpipe/core";
import { folderStore, parseAddress, type Selection, type Store } from "@profpipe/store";

export interface ClusterFlags {
  readonly cluster?: string;
  readonly node?: readonly string[];
}

/** Opens a folder or an address for the length of some work. */
export async function withStore<T>(
  address: string,
  { cluster, node: nodes }: ClusterFlags,
  work: (store: Store, selection: Selection) => Promise<T>,
): Promise<T> {
  let store: Store;
  if (/^clickhouses?:/.test(address)) {
    const { clickhouseStore } = await import("@profpipe/store-clickhouse");
    store = clickhouseStore(address, { cluster, nodes });
  } else if (/^[\w+]{2,}:\/\/(?!\/)/.test(address) || (cluster ?? nodes)) {
    const hint = "A store is a folder, or at clickhouse://HOST:PORT/DATABASE.";
    throw new ProfpipeError("usage", "this is no address of a ClickHouse database", { hint });
  } else store = folderStore(parseAddress(address).place.replace(/^store:/, ""));
  try {
    return await work(store, parseAddress(address).selection);
  } finally {
    await store.close();
  }
}
