import { rmdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { DAY_MS } from "../schema.js";
import { type Files, namesIn, remove, TABLE_NAMES } from "./files.js";

/** A segment's file, or the draft of one. */
const OURS = /^\.?\d+(-\d+)?\.parquet(\.\d+\.draft)?$/;

/** Removes what killed writers left, and empty folders. A newer file may be a living writer's. */
export async function sweep(files: Files): Promise<void> {
  for (const table of TABLE_NAMES) {
    for (const day of await files.days(table)) {
      const folder = files.folder(table, day);
      const names = await namesIn(folder);
      const whole = new Set((await files.segments(day)).map(({ file }) => file));
      for (const name of names.filter((each) => OURS.test(each) && !whole.has(each))) {
        const stats = await stat(join(folder, name)).catch(() => undefined);
        if (stats && stats.mtimeMs < Date.now() - DAY_MS) await remove(join(folder, name));
      }
      // This fails unless the folder is empty.
      await rmdir(folder).catch(() => {});
    }
  }
}
