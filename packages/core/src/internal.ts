// What profpipe's own packages share. Nothing here is promised to other programs.
export { NOT_SAMPLED, OUTSIDE_HEAP, PADDING } from "./account/account.js";
export { Accountant } from "./account/accountant.js";
export { elapsedOf, overRuns } from "./account/over-runs.js";
export { totalsWithSpan } from "./events/tally.js";
export { explainRest, isRest, largeRests, reconcile } from "./account/reconcile.js";
export { hasWholeCount, type RestOptions, restsOf, withRests } from "./account/with-rests.js";
export { blamed, messageOf, notAmong, respelled } from "./errors.js";
export { durationOf } from "./events/duration.js";
export { expectLabels, requireLabels } from "./events/expect-labels.js";
export { numberIn } from "./events/labels.js";
export {
  CHURN,
  describePatterns,
  GAUGE_METRICS,
  isChurn,
  type MemoryPattern,
  OUTSIDE,
  PEAK,
  STEADY_LEAK,
} from "./events/memory.js";
export { isTime } from "./events/metrics.js";
export { captureSourceOf, capturesWith, fanOut, withCaptures } from "./events/reading.js";
export { bySampleRate, divide, type Division } from "./events/scale.js";
export { countersFor, sumOfTotals } from "./events/totals.js";
export {
  BLOCKED_LOOP,
  CONNECTION_QUEUE,
  ESTIMATED_WAIT,
  IN_SERIES,
  isWaitMetric,
  POOL_QUEUE,
  SIDE_BY_SIDE,
  waitMetrics,
} from "./events/waits.js";
export { type DumpKind, parseDumpName } from "./heap/dump-name.js";
export { withSites } from "./heap/heap.js";
export { isObjectId } from "./heap/object-id.js";
export { emitObjects } from "./heap/objects.js";
export { isConsoleText } from "./input/console-text.js";
export { selectFormat } from "./input/detect.js";
export * from "./input/ascii.js";
export { Phrase } from "./input/phrase.js";
export { StringTable } from "./input/string-table.js";
export { ValueCache } from "./input/value-cache.js";
export { Vocabulary } from "./input/vocabulary.js";
export { decodeUtf8 } from "./input/window.js";
export { sourceFor } from "./io/read.js";
export {
  ACROSS_THE_BOARD,
  isAcrossTheBoard,
  largestChanges,
  type SelfWeights,
} from "./noise/across-the-board.js";
export { outliersAmong, usualFigures, withoutOutliers } from "./noise/outliers.js";
export { type MappedRuntime, type MapUse, mapUseOf } from "./plugins/map-use.js";
export { withRuntime } from "./plugins/runtime.js";
export { HIDDEN_KEY } from "./privacy/field-name.js";
export { redactFrame } from "./privacy/redact.js";
export { redactFile, redactSource, redactUrls } from "./privacy/urls.js";
export { AS_TABLE } from "./reduce/reports-for.js";
export { changeOf, deltaOf } from "./reports/change.js";
export { formatBar } from "./reports/format.js";
export { noteLines } from "./reports/note-lines.js";
export {
  type Amount,
  amountIn,
  parseAmount,
  parseQuantity,
  parseThreshold,
  type Quantity,
  type Threshold,
} from "./reports/quantity.js";
export { escapeRegExp, functionPicker, nameTest, toRegExp } from "./stacks/pattern.js";
export { EMPTY_STACK } from "./stacks/prefix-tree.js";
export { stableNameBy } from "./stacks/stable-name.js";
export { MINIFIED_COLUMN } from "./stacks/stack.js";
export {
  findCutV8Stacks,
  loadedBy,
  loadingFrameName,
  npmPackageOf,
  V8_WAIT,
  v8StateOf,
  v8Tick,
} from "./stacks/v8.js";
export { cached } from "./util/cached.js";
export { groupBy } from "./util/group-by.js";
export { partitionPoint } from "./util/partition-point.js";
export { parseNonNegative, parseNumber } from "./plugins/query.js";
export { chain, givesVerdict, warningsAsErrors } from "./plugins/steps.js";
export { byFirst } from "./reduce/by-first.js";
export { asFlag, asOption, dashed, spelled } from "./wording.js";
export { quoted } from "./util/quoted.js";
export { exactCallsOf } from "./call-graph/call-totals.js";
export {
  differenceOf,
  type Environment,
  environmentOf,
  isEnvironment,
} from "./events/environment.js";
export { INFERRED_STACKS } from "./reports/capture-notes.js";
export { compareMoments, type Moments } from "./noise/compare-runs.js";
export { denseOf, regrouping, sparseLists, sparseOf } from "./util/sparse.js";
export type { Sparse } from "./util/sparse.js";
export { type DumpColumns, recordDump, replayDump } from "./columns/dump.js";
export { optionValuesOf } from "./plugins/options.js";
export { COLUMNS_CODE } from "./columns/heap.js";
export { addNode, type StackColumns, stacksFrom } from "./columns/stacks.js";
export { titleOf } from "./heap/title.js";
export { type Part, remembered } from "./heap/memory.js";
