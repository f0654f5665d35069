// A bundle in a page may have no address that a path can be resolved against.
const base = URL.canParse(".", import.meta.url) ? import.meta.url : "file:///";

/** The `file:` URL of `profpipe.zig`, the allocator whose log `@profpipe/importer-log` reads. */
export const zigAllocator: URL = new URL("../assets/profpipe.zig", base);

export const HOW_TO_LOG: string = [
  "For sizes, frees and the peak as well, copy this file beside your code:",
  // A Windows path has no slash before its drive.
  `  ${decodeURIComponent(zigAllocator.pathname).replace(/^\/(?=[A-Za-z]:)/, "")}`,
  "Wrap your allocator, run the program, and then: profpipe app.proflog",
  '  var log: @import("profpipe.zig").AllocationLog = .init(gpa, "app.proflog");',
  "  defer log.deinit();",
  "  const allocator = log.allocator();",
].join("\n");
