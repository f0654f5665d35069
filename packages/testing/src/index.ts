export { checkExporter, type ExporterCheckOptions } from "./check-exporter.js";
export { checkImporter, type ImporterCheckOptions } from "./check-importer.js";
export { checkOperator, type OperatorCheckOptions } from "./check-operator.js";
export { checkReducer, type ReducerCheckOptions } from "./check-reducer.js";
export { emit, parseStack, samples } from "./events.js";
export { ConformanceError, type ConformanceFailure } from "./failures.js";
export { stackText, weightsOf } from "./weights.js";
