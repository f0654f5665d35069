/** A script's URL as people know it: `file:///app/a%20b.js` is `/app/a b.js`. */
export function scriptPath(url: string): string {
  if (!url.startsWith("file:///")) return url;
  const path = url.slice(/^file:\/\/\/[a-z]:/i.test(url) ? "file:///".length : "file://".length);
  try {
    // A query stays escaped, so that its end can be found.
    return path.replace(/^[^?]*/, decodeURIComponent);
  } catch {
    // Older versions of Node.js put `file://` before a path without escaping it.
    return path;
  }
}
