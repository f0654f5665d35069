import type { Func } from "../stacks/stack.js";

/** The name of an object that is an instance of a function: `onTick (game.js:12)`. */
export function titleOf({ name, file, line }: Func): string {
  const script = shortPath(file);
  // A nameless built-in, such as a promise's `resolve`, has nothing to be told by.
  if (line === 0 && !script) return name;
  const place = line === 0 ? script : `${script ? `${script}:` : "line "}${line}`;
  return `${name || "(anonymous)"} (${place})`;
}

/** A script's file name, with its folder where the name alone says nothing: `express/index.js`. */
function shortPath(path: string): string {
  if (path.startsWith("node:")) return path;
  const segments = path.split(/[?#]/, 1)[0].split(/[/\\]/).filter(Boolean);
  return segments.slice(segments.at(-1)?.startsWith("index.") ? -2 : -1).join("/");
}
