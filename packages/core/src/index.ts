export {
  type ErrorCode,
  type ErrorDetails,
  isProfpipeError,
  type Position,
  ProfpipeError,
} from "./errors.js";
export type { Spell, Wording } from "./wording.js";
export { defaultLimits, type Limits } from "./limits.js";

export {
  type Allocation,
  type EventBase,
  type HeapObject,
  type ProfileEvent,
  type Sample,
  withFields,
} from "./events/event.js";
export type { LabelOptions } from "./events/expect-labels.js";
export { isIdle } from "./events/idle.js";
export { labelOf } from "./events/label-of.js";
export { type Labels } from "./events/labels.js";
export { type Marks, marksOf, restoreMarks } from "./reports/marks.js";
export { metrics, valueOf } from "./events/metrics.js";
export {
  type Capture,
  type CaptureSource,
  type Gauge,
  capturesOf,
  type Metric,
  type Origin,
  type OriginInit,
  sectionName,
  type Unit,
  type Warning,
} from "./events/origin.js";

export type { Reading } from "./events/reading.js";
export { type Totals, totalsOf } from "./events/totals.js";

export { type Account, type Rest } from "./account/account.js";

export { implyStacks } from "./stacks/implied.js";
export { mapFrames, mapStacks, rewriteFrames } from "./stacks/map-stacks.js";
export { perFrame, perPrefix, perStack } from "./stacks/memo.js";
export { perPrefixId, prefixesOf, type PrefixStep, rewriteStacks } from "./stacks/prefixes.js";
export {
  type Frame,
  type FrameId,
  type FrameInit,
  framesOf,
  type Func,
  type Prefixes,
  type Stack,
  type StackId,
  type StackNode,
  type StackTable,
} from "./stacks/stack.js";
export { scriptPath } from "./stacks/script-path.js";
export { type Demangler, isMangled } from "./stacks/mangled.js";
export { stableName } from "./stacks/stable-name.js";
export { createStackTable } from "./stacks/table.js";

export { CallTree } from "./call-tree/call-tree.js";
export type { NodeOptions, FrameRun, WeightTree, Weights } from "./call-tree/weight-tree.js";

export {
  createHeapBuilder,
  type HeapBuilder,
  type HeapDetails,
  type ShapeId,
} from "./heap/builder.js";
export {
  EdgeKind,
  type Heap,
  type HeapEdges,
  type HeapFunctions,
  type HeapRoot,
  type HeapSites,
  type Site,
  type Shape,
} from "./heap/heap.js";
export { checkMemory } from "./util/check-memory.js";
export { Column, type NumberArray } from "./util/column.js";
export { PairIndex } from "./util/pair-index.js";

export type { Identify } from "./input/detect.js";
export type { FaultDetails, InputFaults } from "./input/faults.js";
export type {
  BinaryReader,
  Input,
  JsonReader,
  JsonType,
  LinesSummary,
  RegularFile,
} from "./input/input.js";
export type { JsonScanner } from "./input/json-scanner.js";
export { assertExporter, assertImporter, type Plugin, type Role, roleOf } from "./plugins/check.js";
export { encodeText, type Exporter } from "./plugins/exporter.js";
export type { Head, Importer } from "./plugins/importer.js";
export type { OperatorContext, OperatorPlugin } from "./plugins/operator.js";
export type {
  ImporterOptions,
  Options,
  OptionSpec,
  OptionSpecs,
  OptionValue,
  OptionValues,
} from "./plugins/options.js";
export type { AllocationInit, CaptureWriter, SampleInit } from "./plugins/capture-writer.js";
export { createOutput, type Output, type OutputOptions } from "./plugins/output.js";
export type { NoOptions, Query, QueryOption, QueryOptions } from "./plugins/query.js";
export type { EventNeeds, ReducerPlugin, ReportContext } from "./plugins/reducer.js";
export type { SourceNeeds } from "./plugins/needs.js";
export type { SourcePlugin } from "./plugins/source.js";
export { type Runtime, runtimeOf, stableNamesOf } from "./plugins/runtime.js";

export { bySection, perSection } from "./reduce/by-section.js";
export { collectStacks } from "./reduce/collect-stacks.js";
export type { StacksOptions } from "./reduce/stacks-options.js";
export {
  type Accumulator,
  createReducer,
  type Reducer,
  type ReducerOptions,
} from "./reduce/reducer.js";

export { type CompareOptions, compareRuns, type Comparison } from "./noise/compare-runs.js";
export { type Margin, marginFields } from "./noise/margin.js";
export { samplingErrorOf } from "./noise/sampling.js";

export { distinctNames } from "./reports/distinct-names.js";
export { caveatsOf, formatLocation, formatName, formatValue, printable } from "./reports/format.js";
export {
  createRowIndex,
  type FrameKey,
  type Grouping,
  groupingOf,
  type GroupKey,
  NONE,
  placeOf,
  placeOfLabels,
} from "./reports/places.js";
export { type PruneOptions, pruneReport } from "./reports/prune.js";
export {
  type Field,
  fieldOf,
  type MadeWith,
  type MeasuredStack,
  type Place,
  type Report,
  type ReportBase,
  type SampleTimes,
  type Sections,
  type Stacks,
  type Table,
  type Tree,
  type TreeNode,
  type WeightedStack,
} from "./reports/report.js";
export { type SortOptions, sortReport } from "./reports/sort.js";
export { weigh, type Weighed } from "./reports/weigh.js";
export { cutText, textWidth } from "./reports/width.js";

export type { Progress } from "./io/open-input.js";
export { unreadable } from "./io/open-source.js";
export type { ByteSink, Destination, Draft } from "./io/output.js";
export { read, type ReadOptions } from "./io/read.js";
export type { Data, InputSource, WebStream } from "./io/source.js";
export type { SourceFile, SourceRoot } from "./io/source-file.js";
export { sourceRoot } from "./io/source-root.js";
export { unwritable } from "./io/system-error.js";
export {
  draftFile,
  type Exportable,
  type Target,
  toBytes,
  write,
  writeAll,
  type WriteOptions,
} from "./io/write.js";
export type { CallCost } from "./call-graph/graph.js";
