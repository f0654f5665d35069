import { setTimeout as sleep } from "node:timers/promises";
import { isProfpipeError, ProfpipeError, type Wording } from "@profpipe/core";
import { spelled } from "@profpipe/core/internal";
import type { TableName } from "@profpipe/store";
import { type Connection, failedWith } from "./connection.js";
import type { Database } from "./database.js";
import { TABLE_NAMES } from "./sql.js";

const TOO_LARGE_TO_DROP = 359;
const POLL_MS = 200;

/** Deletes the days before this one, and gives each from which anything went. */
export async function prune(database: Database, before: string): Promise<string[]> {
  const { sql } = database;
  const cluster = await database.open();
  await database.refuseReplicas(cluster, false);
  await database.checkOurs(cluster, true);
  const { servers, on } = database.reach(cluster);
  const removed = new Map<TableName, Set<string>>();

  /** False if the server goes on with it in the background. */
  async function remove(server: Connection, table: TableName, day: string): Promise<boolean> {
    try {
      await server.command(sql.drop(table, day, cluster, on));
      return true;
    } catch (error) {
      // An old server has the limit only in its configuration. Where it is a setting, we lift it
      // unless the administrator has forbidden that.
      const isSetting = server.settings.mayExist("max_partition_size_to_drop");
      if (!failedWith(error, TOO_LARGE_TO_DROP) || isSetting) throw error;
      await server.command(sql.deleteRows(table, day, cluster, on));
      return false;
    }
  }

  async function pruneTable(table: TableName): Promise<void> {
    const daysLeft = (): Promise<string[]> => database.server.value(sql.daysBefore(table, before));
    let isDone = true;
    for (const day of await daysLeft()) {
      for (const server of servers) {
        isDone = (await remove(server, table, day)) && isDone;
        removed.set(table, new Set(removed.get(table)).add(day));
      }
    }
    const deadline = Date.now() + database.server.timeout * 1000;
    while ((await daysLeft()).length > 0) {
      if (isDone || Date.now() > deadline) {
        const hint: Wording = isDone
          ? (spell) =>
              `Name every server of the cluster (${spell("nodes")}), and add no such old captures meanwhile.`
          : "It may still be deleting them.";
        throw database.error(
          "unwritable",
          `a server still has ${table} from before ${before}`,
          hint,
        );
      }
      await sleep(POLL_MS);
    }
  }

  try {
    // Captures go first, and from every shard, or one would be left without its rows.
    for (const table of TABLE_NAMES.toReversed()) await pruneTable(table);
  } catch (error) {
    if (!isProfpipeError(error) || removed.size === 0) throw error;
    const parts = [...removed].map(([table, days]) => `${table} of ${[...days].join(", ")}`);
    const account = `Deleted so far: ${parts.join("; ")}. Prune again to finish.`;
    const { reason, hint } = error.wording;
    throw new ProfpipeError(error.code, reason, {
      source: error.source,
      hint: (spell) => (hint ? `${spelled(hint, spell)} ${account}` : account),
    });
  }
  return [...new Set([...removed.values()].flatMap((days) => [...days]))].sort();
}
