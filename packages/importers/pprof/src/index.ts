export { pprofImporter, type PprofImporterOptions } from "./pprof.js";
