export {
  annotatedSource,
  type AnnotatedSourceOptions,
  type SourceFunction,
  type SourceRow,
  type SourceTable,
} from "./annotated-source.js";
export { listing } from "./listing.js";
