import {
  createHeapBuilder,
  EdgeKind,
  metrics,
  type Output,
  type ProfileEvent,
  type Stack,
} from "@profpipe/core";
import type { Observable } from "rxjs";
import { emit } from "../events.js";

export type EventKind = ProfileEvent["kind"];

/** Five names, in sorted order, for the functions, types and labels of made-up events. */
export type Names = readonly [string, string, string, string, string];

export const PLAIN_NAMES: Names = ["alpha", "beta", "delta", "gamma", "omega"];
export const ODD_NAMES: Names = [
  '<a b="c">;|\n\x1bé😀',
  "__proto__",
  "constructor",
  "toString",
  "valueOf",
];

/** Beyond what a recursive function survives. */
export const DEEP = 20_000;

/** A stack as indices in {@link Names}, and its weight. */
export type Path = readonly [names: readonly number[], weight: number];

/** With recursion, a shared callee and an empty stack. No two sums tie. */
export const PATHS: readonly Path[] = [
  [[0, 1, 2], 1],
  [[0, 1], 2],
  [[0, 3, 3, 2], 4],
  [[4, 2], 8],
  [[], 16],
  [[0, 1, 2], 32],
];

export const DEEP_PATHS: readonly Path[] = [[Array.from({ length: DEEP }, (_, i) => i % 5), 1]];

/** Events of one kind, as one import. */
export function eventsOf(
  kind: EventKind,
  paths: readonly Path[] = PATHS,
  names: Names = PLAIN_NAMES,
): Observable<ProfileEvent> {
  return emit((out) => WRITERS[kind](out, paths, names));
}

type Writer = (out: Output, paths: readonly Path[], names: Names) => void | Promise<void>;

const WRITERS: Record<EventKind, Writer> = {
  sample(out, paths, names) {
    const capture = out.begin({ metrics: [metrics.time, metrics.samples] });
    for (const [path, weight] of paths) {
      const labels = out.labels({ thread: names[path.length % 5] });
      capture.sample({ stack: stackOf(out, path, names), labels, values: [weight * 1e6, weight] });
    }
  },
  allocation(out, paths, names) {
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count] });
    for (const [path, count] of paths) {
      const type = names[path.length % 5];
      capture.allocation({ stack: stackOf(out, path, names), type, count, bytes: count * 48 });
    }
  },
  // Each path is a chain of objects that hangs from the root.
  "heap-object"(out, paths, names) {
    const builder = createHeapBuilder();
    const shapes = names.map((name) => builder.shape({ type: "object", class: name }));
    const root = builder.object(builder.shape({ type: "globals" }), 64);
    builder.root(root, "globals");
    for (const [path, weight] of paths) {
      let holder = root;
      for (const name of path) {
        const held = builder.object(shapes[name], weight * 48);
        builder.edge(holder, held, EdgeKind.field, names[name]);
        holder = held;
      }
    }
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count], hasStacks: false });
    return capture.heap(builder.build());
  },
};

function stackOf(out: Output, path: readonly number[], names: Names): Stack {
  const frames = path.map((name) => {
    const func = { name: names[name], file: names[name % 2], line: 10 * name + 1 };
    return out.frame({ func, line: func.line + 1 });
  });
  return out.stack(frames);
}
