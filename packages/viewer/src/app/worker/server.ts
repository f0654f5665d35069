// The worker's requests, all of which go to the server of its own page.
import { ProfpipeError, type SourceRoot } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { lookupKey, type Lookups, SOURCE_STAGES } from "../../content.js";

let base = "";

export function setBase(address: string): void {
  base = address;
}

export function urlOf(path: string): string {
  return new URL(path, base).href;
}

function gone(source?: string): ProfpipeError {
  const hint = "Is profpipe view still running, and is the file still there?";
  return new ProfpipeError("unreadable", "the server does not answer", { source, hint });
}

export async function download(path: string, name: string): Promise<Response> {
  const response = await fetch(urlOf(path)).catch(() => undefined);
  if (!response?.ok) throw gone(name);
  return response;
}

/** A source root cannot wait, and a worker may block. */
function getJson<T>(path: string): T {
  const request = new XMLHttpRequest();
  request.open("GET", urlOf(path), false);
  try {
    request.send();
    return JSON.parse(request.responseText) as T;
  } catch {
    throw gone();
  }
}

const stages = new Map<string, Lookups>();

export function lookupsOf(stage: (typeof SOURCE_STAGES)[number]): Lookups {
  return cached(stages, stage, () => getJson<Lookups>(`sources/${stage}`));
}

export function servedRoot(): SourceRoot {
  const texts = new Map<string, string | null>();
  return {
    find(path, options) {
      const key = lookupKey(path, options?.exact);
      for (const stage of SOURCE_STAGES) {
        const { files } = lookupsOf(stage);
        if (!Object.hasOwn(files, key)) continue;
        const file = files[key];
        const read = (): string | undefined =>
          (file?.url && cached(texts, file.url, getJson<string | null>)) ?? undefined;
        return file ? { ...file, read } : undefined;
      }
      return undefined;
    },
  };
}
