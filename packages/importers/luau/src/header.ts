// A bundle in a page may have no address that a path can be resolved against.
const base = URL.canParse(".", import.meta.url) ? import.meta.url : "file:///";

/** The `file:` URL of `profpipe.h`, the C++ header with which a host of Luau writes captures. */
export const luauHeader: URL = new URL("../assets/profpipe.h", base);

/** The C++ line that includes the header from where it is installed. */
export function includeLine(): string {
  return `#include "${decodeURIComponent(luauHeader.pathname).replace(/^\/(?=[A-Za-z]:)/, "")}"`;
}
