export { sourceMaps, type SourceMapOptions } from "./source-maps.js";
