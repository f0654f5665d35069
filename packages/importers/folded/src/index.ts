export { foldedImporter, type FoldedImporterOptions } from "./folded.js";
