import { createHeapBuilder, type Heap, type HeapBuilder, type Output } from "@profpipe/core";
import { nameMetatables } from "./class-names.js";
import type { Dump } from "./dump.js";
import { EdgeNames, EdgeWriter } from "./edges.js";
import { Type } from "./fields.js";
import { nameOf } from "./object-names.js";
import { addObjects } from "./shapes.js";
import { sitesOf } from "./sites.js";
import { UpvalueNames } from "./upvalues.js";

/** Turns a dump whose addresses are indexed into a heap. Its edges are resolved on first use. */
export function buildHeap(dump: Dump, out: Output): Heap {
  const builder = createHeapBuilder();
  const upvalues = new UpvalueNames(dump);
  addObjects(dump, builder, (metatables) => nameMetatables(dump, metatables, upvalues, out));
  const names = new EdgeNames(dump);
  const mainThread = addRoots(dump, builder, out);
  return builder.build({
    id: (object) => dump.addresses.spell(object),
    name: (object) => (object === mainThread ? "main thread" : nameOf(dump, object)),
    text: (object) => dump.text(dump.contentsOf(object)),
    sites: sitesOf(dump, out),
    edgeName: (kind, key) => names.spell(kind, key),
    addEdges() {
      const writer = new EdgeWriter(dump, builder, mainThread, upvalues, names);
      writer.addAll();
      if (writer.dangling === 0) return;
      out.warn(
        "dangling",
        `ignored ${writer.dangling} reference(s) to objects that are not in the dump. ` +
          "A dump that is taken during a sweep has them; run a full collection first.",
      );
    },
  });
}

/** Returns the main thread, or -1. Its root has no name, so that paths begin at a global or a local. */
function addRoots(dump: Dump, builder: HeapBuilder, out: Output): number {
  if (dump.count === 0) return -1;
  if (dump.roots === undefined) {
    // The roots come last, so a dump that is cut short has none. But Luau lists the main thread first.
    const isThread = dump.types[0] === Type.thread;
    if (isThread) builder.root(0, "");
    const fate = isThread ? "whatever only the registry holds" : "everything";
    out.warn("no-roots", `the dump lists no roots, so ${fate} looks unreachable`);
    return isThread ? 0 : -1;
  }
  let mainThread = -1;
  for (const { name, high, low } of dump.roots.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const object = dump.addresses.find(high, low);
    if (object < 0) out.warn("no-roots", `the root ${JSON.stringify(name)} is not in the dump`);
    else builder.root(object, name === "mainthread" ? "" : name);
    if (name === "mainthread") mainThread = object;
  }
  return mainThread;
}
