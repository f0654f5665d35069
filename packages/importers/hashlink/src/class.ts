// `new URL` throws in a page whose bundle has no address of its own.
const base = URL.canParse(".", import.meta.url) ? import.meta.url : "file:///";

/** The `file:` URL of `Profpipe.hx`, the Haxe class that tracks, marks frames and writes dumps. */
export const hashlinkClass: URL = new URL("../assets/Profpipe.hx", base);

// A Windows path has no slash before its drive.
const path = decodeURIComponent(hashlinkClass.pathname).replace(/^\/(?=[A-Za-z]:)/, "");

/** The last line of each importer's `howToCapture`. */
export const WHERE_CLASS_IS: string = `Copy the class into your sources from ${path}`;
