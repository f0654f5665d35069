// A heap dump in columns, which a worker hands over and a cache keeps.
import type { Heap, HeapEdges } from "../heap/heap.js";
import { type Memory, withMemory } from "../heap/memory.js";
import type { Importer } from "../plugins/importer.js";
import type { Output } from "../plugins/output.js";
import type { Runtime } from "../plugins/runtime.js";
import { redactHeap } from "../privacy/redact-heap.js";
import { edgeColumnsOf, edgesFrom, type NamedEdgeColumns } from "./edges.js";
import { heapFrom, type ObjectColumns, objectColumnsOf } from "./heap.js";
import { noting, restate, type Said, type Statement, warnAgain } from "./statement.js";

export interface DumpColumns {
  readonly statement: Statement;
  readonly objects: ObjectColumns;
  readonly edges: NamedEdgeColumns;
  /** What the importer says only once the edges are looked at. */
  readonly edgeWarnings: readonly Said[];
}

/** The columns that a heap was made from. */
const columnsOfHeaps = new WeakMap<Heap, DumpColumns>();

/**
 * Runs a `cacheable` importer, and gives a function that makes the columns. A file with a fault has none.
 *
 * @param memory - Without one, the heap does not go out.
 */
export async function recordDump(
  importer: Importer,
  [input, out, options]: Parameters<Importer["read"]>,
  memory?: Memory,
): Promise<(() => DumpColumns) | undefined> {
  const statement: Statement = { facts: [], warnings: [] };
  let columnsOf: (() => DumpColumns) | undefined;
  const noted = noting(out, statement, async (heap, capture, runtime) => {
    if (statement.isCutShort) return capture.heap(heap);
    const known = columnsOfHeaps.get(heap);
    const [view, make] = known ? [heap, () => known] : lazyColumns(heap, statement, runtime);
    columnsOf = make;
    if (memory) await capture.heap(withMemory(view, memory));
  });
  await importer.read(input, noted, options);
  return (await input.file?.endsCleanly()) ? columnsOf : undefined;
}

/** Gives a view of the heap whose edges are columns. Those are quicker to analyse, which pays for making them. */
function lazyColumns(
  heap: Heap,
  statement: Statement,
  runtime: Runtime | undefined,
): [view: Heap, columnsOf: () => DumpColumns] {
  const shown = redactHeap(heap);
  let made: Pick<DumpColumns, "edges" | "edgeWarnings"> | undefined;
  let edges: HeapEdges | undefined;
  function edgesOf(): NonNullable<typeof made> {
    const earlier = statement.warnings.length;
    return (made ??= {
      edges: edgeColumnsOf(heap.edges, shown.edges),
      edgeWarnings: statement.warnings.splice(earlier),
    });
  }
  function columnsOf(): DumpColumns {
    const [ofEdges, objects] = [edgesOf(), objectColumnsOf(heap)];
    const frames = objects.sites?.stacks.frames ?? [];
    const funcs = [objects.functions ?? [], frames.map(({ func }) => func)].flat();
    const files = [...new Set(funcs.map(({ file = "" }) => file))];
    const mapped = files.filter((file) => runtime?.isMapped?.(file));
    return { statement: { ...statement, mapped }, objects, ...ofEdges };
  }
  const get = (): HeapEdges => (edges ??= edgesFrom(edgesOf().edges));
  const view = Object.create(shown, { edges: { get } }) as Heap;
  return [Object.assign(view, { functions: functionsOf(view, shown) }), columnsOf];
}

/** With other names for its functions, the view keeps its edges and its memory. */
function functionsOf(view: Heap, { functions }: Heap): Heap["functions"] {
  return (
    functions && {
      list: () => functions.list(),
      replace(others) {
        const renamed = functions.replace(others);
        const name = (object: number): string | undefined => renamed.name(object);
        return Object.assign(Object.create(view) as Heap, { name, functions: undefined });
      },
    }
  );
}

/** Gives what the importer gave. */
export function replayDump(
  columns: DumpColumns,
  { runtime = {} }: Importer,
  out: Output,
  memory: Memory = (part) => part.compute(),
): Promise<void> {
  const capture = restate(columns.statement, runtime, out);
  function edgesOf(): HeapEdges {
    warnAgain(columns.edgeWarnings, out);
    return edgesFrom(columns.edges);
  }
  const heap = withMemory(heapFrom(columns.objects, edgesOf, out), memory);
  columnsOfHeaps.set(heap, columns);
  return capture.heap(heap);
}
