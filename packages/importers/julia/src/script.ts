// A bundle in a page may have no address that a path can be resolved against.
const base = URL.canParse(".", import.meta.url) ? import.meta.url : "file:///";

/** The `file:` URL of `Profpipe.jl`, the Julia module that saves profiles for `juliaCapture`. */
export const juliaScript: URL = new URL("../assets/Profpipe.jl", base);
