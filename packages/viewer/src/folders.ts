// How paths lose their folders, which in a page that is shared are nobody else's business.
import { cached, escapeRegExp, redactSource } from "@profpipe/core/internal";

/** What comes before a path from a root or from above the current folder: nothing, or a source's name. */
const ROOTED = /^(?:[a-z][\w-]+:(?!\/\/))?(?=(?:[a-z]:|\.\.)?[/\\])/i;
/** Where a path may begin in a name or a sentence. */
const START = String.raw`(?<=^|[\s"'({=@^])`;
const FOLDERS = new RegExp(String.raw`${START}(?:[a-z]:)?[/\\](?:[^\s/\\]+[/\\])+(?=\S)`, "gi");
/** Any other text with slashes may be a route, such as `/api/users`. */
const PERSONAL_PATH = new RegExp(
  String.raw`${START}(?:\/(?:home|Users|root|tmp|var|mnt)\/|[A-Za-z]:[/\\])(?:[^"')}:]*[/\\])?[^\s"')}:]*`,
  "g",
);
/** Such as `/home/ada/`. Paths that differ this early have nothing to do with each other. */
const HOME = /^(?:[a-z]:)?[/\\]+(?:[^/\\]+[/\\]){0,2}/i;
const PROJECT = /^.*?[/\\](?=node_modules[/\\])/;

/** An input or an option's file by its name alone: `store:/home/ada/builds` is `store:builds`. */
export function fileName(given: string): string {
  const path = redactSource(given);
  const [scheme] = ROOTED.exec(path) ?? [];
  if (scheme === undefined) return path;
  return scheme + path.slice(scheme.length).replace(/^[^?]*[/\\](?=[^?])/, "");
}

export function withoutFolders(message: string): string {
  return message.replace(FOLDERS, "");
}

export function personalPathsIn(text: string): string[] {
  return text.match(PERSONAL_PATH) ?? [];
}

/**
 * Gives a function that cuts from any text the folder that each group of paths shares, so that
 * `/home/ada/app/src/a.js` is `src/a.js`. Files stay apart: a second `src/a.js` is `(2)/src/a.js`.
 */
export function createFolderCutter(
  groups: readonly (readonly string[])[],
): (text: string) => string {
  const taken = new Set(groups.flat().filter((path) => !HOME.test(path)));
  const byRoot = new Map<string, string[]>();
  for (const group of groups) {
    const byHome = new Map<string, string[]>();
    for (const path of group) {
      const [home] = HOME.test(path) ? (PROJECT.exec(path) ?? HOME.exec(path) ?? []) : [];
      if (home !== undefined) cached(byHome, home, () => []).push(path);
    }
    for (const [home, paths] of byHome) {
      const root = PROJECT.test(paths[0]) ? home : paths.reduce(sharedFolder, paths[0]);
      if (root !== "/") byRoot.set(root, [...(byRoot.get(root) ?? []), ...paths]);
    }
  }
  if (byRoot.size === 0) return (text) => text;

  // The longest first, since one root may lie in another.
  const roots = [...byRoot.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(`${START}(?:${roots.map(escapeRegExp).join("|")})`, "g");
  const byMatch = new Map(roots.map((root) => [root, new Array<string>()]));
  for (const path of new Set([...byRoot.values()].flat())) {
    const [root] = path.match(pattern) as string[];
    byMatch.get(root)?.push(path.slice(root.length));
  }
  const marks = new Map<string, string>();
  let clashes = 1;
  for (const [root, rests] of byMatch) {
    const mark = rests.some((rest) => taken.has(rest)) ? `(${++clashes})/` : "";
    for (const rest of rests) taken.add(mark + rest);
    marks.set(root, mark);
  }
  return (text) => text.replace(pattern, (root) => marks.get(root) as string);
}

function sharedFolder(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  const shared = a.slice(0, length);
  return shared.slice(0, Math.max(shared.lastIndexOf("/"), shared.lastIndexOf("\\")) + 1);
}
