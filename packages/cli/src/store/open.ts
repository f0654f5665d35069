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
  } else if (cluster ?? nodes) {
    throw new ProfpipeError("usage", "--cluster and --node are for a store at clickhouse://…");
  } else store = folderStore(parseAddress(address).place.replace(/^store:/, ""));
  try {
    return await work(store, parseAddress(address).selection);
  } finally {
    await store.close();
  }
}
