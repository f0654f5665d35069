// The captures that `view` hands to the page.
import { createReadStream } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type Query, type Stacks, unreadable } from "@profpipe/core";
import type { SiteFile } from "@profpipe/viewer";
import { lastValueFrom } from "rxjs";
import type { Session } from "../session.js";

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
  const stacks = await lastValueFrom(
    session.run([name], { ...flags, report: "convert", to: "html" }),
  );
  return { name, stacks: async () => stacks as Stacks };
}
