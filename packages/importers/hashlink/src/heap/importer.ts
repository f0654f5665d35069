import { type HeapObject, type Importer, metrics, type Output } from "@profpipe/core";
import { startsWith } from "../binary.js";
import { WHERE_CLASS_IS } from "../class.js";
import { type Program, readProgram } from "./block-types.js";
import { buildHeap } from "./build.js";
import { Memory } from "./memory.js";
import { runtime } from "../runtime.js";

/** How to read a HashLink memory dump. */
export interface HashlinkOptions {
  /** The path of the very `.hl` file that was running. It gives the names of types and fields. */
  readonly bytecode?: string;
  /**
   * Counts every word on a stack as a root, as the collector does. Many are stale and can hide a
   * leak, so by default they retain only what the root table does not reach.
   */
  readonly stackRoots?: boolean;
}

/** Reads the `hlmemory.dump` of `hl.Gc.dumpMemory()`. Without `bytecode`, types are numbers. */
export function hashlinkHeap({ bytecode, stackRoots }: HashlinkOptions = {}): Importer<HeapObject> {
  return {
    apiVersion: 1,
    name: "hashlink-heap",
    runtime,
    cacheable: import.meta.url,
    description: "HashLink memory dump (hlmemory.dump)",
    howToCapture: [
      `Call Profpipe.dumpMemory("before.dump"). Keep the program's .hl file for --bytecode.`,
      WHERE_CLASS_IS,
    ].join("\n"),
    whyEmpty: "A running program always has live blocks, so the dump was not written to its end.",
    options: {
      bytecode: {
        type: "file",
        description: "the HashLink program's .hl file, for the names of types and fields",
        value: bytecode,
      },
      stackRoots: {
        type: "flag",
        description: "count HashLink stack words as full roots, stale ones too",
        value: stackRoots,
      },
    },
    // The flags' top byte is zero, which tells it from text that begins with the same letters.
    detect: (head) => startsWith(head, "HMD") && (head.bytes.at(7) ?? 0) === 0,
    async read(input, out, options) {
      const memory = new Memory(input);
      await memory.read().catch((error: unknown) => out.recover(error));
      const file = await options.file("bytecode");
      const program = file && (await readProgram(file, memory));
      warnOfGaps(memory, program, out);

      const capture = out.begin({
        metrics: [metrics.bytes, metrics.count],
        hasStacks: false,
        breakdowns: ["class"],
      });
      capture.counter("page_bytes", memory.pageBytes);
      capture.counter("collector_bytes", memory.collectorBytes);
      await capture.heap(buildHeap(memory, program, options.flag("stackRoots")));
    },
  };
}

function warnOfGaps(memory: Memory, program: Program | undefined, out: Output): void {
  if (memory.rootTable === undefined) {
    out.warn("no-roots", "the dump ends before its roots, so everything looks unreachable");
  }
  if (memory.types === undefined) {
    out.warn(
      "no-names",
      "the dump has no table of types, so classes have no names. It is cut short, or from a program compiled to C.",
    );
  } else if (!program) {
    out.warn(
      "no-names",
      (spell) =>
        `types and fields are shown as numbers. For their names, give the program's .hl file (${spell("bytecode", "FILE")}).`,
    );
  } else if (memory.types.length / 2 > program.types.length) {
    out.warn("no-names", "the program loaded further modules, whose types are shown as numbers");
  }
}
