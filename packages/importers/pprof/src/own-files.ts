import type { Func, Input } from "@profpipe/core";
import { type Dialect, plain } from "./dialect.js";
import type { Profile } from "./profile.js";

const MARK = "#profpipe ";
const VERSION = 1;

/** The dialect that undoes the renaming of profpipe's exporter, if that wrote the profile. */
export function ownDialect(profile: Profile, input: Input): Dialect | undefined {
  const note = profile.comments
    .map((index) => profile.text(index))
    .find((comment) => comment.startsWith(MARK));
  if (note === undefined) return undefined;

  const { version, metrics, ...marks } = parse(note.slice(MARK.length));
  if (typeof version === "number" && version > VERSION) {
    input.fail(`a newer profpipe wrote this file (version ${version} of its notes)`, {
      hint: "Upgrade profpipe to read it.",
    });
  }
  const names = new Map(Array.isArray(metrics) ? metrics.filter(isPair) : []);
  return {
    ...plain,
    marks,
    metricName: (name) => names.get(name) ?? name,
    func: (func) => ({ func: unqualified(func) }),
  };
}

function parse(json: string): { version?: unknown; metrics?: unknown } {
  try {
    return Object(JSON.parse(json)) as object;
  } catch {
    return {};
  }
}

function isPair(value: unknown): value is [string, string] {
  return Array.isArray(value) && typeof value[0] === "string" && typeof value[1] === "string";
}

/** `update (ai.luau:12)` becomes `update` again, and `(anonymous) (ai.luau:3)` has no name. */
function unqualified(func: Func): Func {
  const { name, file, line } = func;
  const column = /:(-?\d{1,15})\)$/.exec(name)?.[1];
  const places = [`${file}:${line}:${column}`, `${file}:${line}`, ...(file ? [file] : [])];
  const place = places.find((candidate) => name.endsWith(` (${candidate})`));
  const bare = place === undefined ? name : name.slice(0, -place.length - " ()".length);
  const isAnonymous = file ? bare === "(anonymous)" && place !== undefined : bare === "(unknown)";
  return {
    ...func,
    name: isAnonymous ? "" : bare,
    column: place === places[0] ? Number(column) : 0,
  };
}
