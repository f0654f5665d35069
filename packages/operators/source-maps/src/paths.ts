/** True for a path from a root, and for a URL. */
export function isAbsolute(path: string): boolean {
  return /^([/\\]|[a-z][\w+.-]*:)/i.test(path);
}

/** `path` as seen from the file `base`. Either may be a URL. */
export function resolvePath(base: string, path: string): string {
  if (isAbsolute(path)) return path;
  const [, start, folder] = /^((?:[a-z][\w+.-]+:\/\/[^/]*)?\/*)(.*\/)?/i.exec(
    base.replaceAll("\\", "/"),
  ) as string[];
  const names: string[] = [];
  for (const name of `${folder ?? ""}${path}`.split(/[/\\]/)) {
    if (name === ".." && (start !== "" || (names.at(-1) ?? "..") !== "..")) names.pop();
    else if (name !== ".") names.push(name);
  }
  return start + names.join("/");
}

/** The file that a map's source stands for, spelled as people know it. */
export function originalPath(mapUrl: string, source: string): string {
  const path = decoded(source);
  // webpack://NAME/src/app.ts is relative to the project, wherever that was.
  const inProject = /^webpack:\/\/(?:@[^/]+\/)?[^/]*\/(?:\.\/)?(.*)/.exec(path)?.[1];
  return inProject ?? resolvePath(mapUrl, path.replace(/^file:\/\/(\/(?=[a-z]:))?/i, ""));
}

/** Some compilers escape paths as URLs, and others leave a `%` as it is. */
export function decoded(url: string): string {
  try {
    return decodeURIComponent(url);
  } catch {
    return url;
  }
}
