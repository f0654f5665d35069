const KEY = "sourceMappingURL=";
/** How far before its key a comment may begin. */
const REACH = 200;
const OPENING = /\/([/*])[#@]\s*$/;

/**
 * The URL in a script's last map comment, if only comments follow it (ECMA-426, "Linking through
 * inline annotations"). One further up is in a string, or a bundled module's.
 */
export function linkIn(text: string): string | undefined {
  for (let at = text.lastIndexOf(KEY); at > 0; at = text.lastIndexOf(KEY, at - 1)) {
    const opening = OPENING.exec(text.slice(Math.max(0, at - REACH), at));
    if (!opening) continue;
    const start = at + KEY.length;
    const end = endOfComment(text, start, opening[1] === "*");
    if (end < 0 || !hasOnlyComments(text, end)) return undefined;
    // The standard has no spaces in a URL, but compilers leave those of a file's name.
    const url = text
      .slice(start, end)
      .replace(/\*\/$|\s\/\*.*/, "")
      .trim();
    return url === "" || /["'`][\s);,]{0,9}$/.test(url) ? undefined : url;
  }
  return undefined;
}

/** The index after the comment that `at` is in, or -1 if it is never closed. */
function endOfComment(text: string, at: number, isBlock: boolean): number {
  const end = isBlock ? /\*\//g : /[\n\r\u2028\u2029]|$/g;
  end.lastIndex = at;
  return end.test(text) ? end.lastIndex : -1;
}

function hasOnlyComments(text: string, from: number): boolean {
  const next = /\s*(\/[/*]|$)/y;
  for (let at = from; at >= 0;) {
    next.lastIndex = at;
    const opening = next.exec(text)?.[1];
    if (!opening) return opening === "";
    at = endOfComment(text, next.lastIndex, opening === "/*");
  }
  return false;
}
