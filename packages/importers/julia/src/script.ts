/** The `file:` URL of `Profpipe.jl`, the Julia module that saves profiles for `juliaCapture`. */
export const juliaScript: URL = new URL("../assets/Profpipe.jl", import.meta.url);
