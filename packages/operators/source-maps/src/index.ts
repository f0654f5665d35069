export { noticeSourceMaps } from "./notice.js";
export { sourceMaps, type SourceMapOptions } from "./source-maps.js";
