import { mapFrames, type OperatorPlugin, type ProfileEvent } from "@profpipe/core";
import type { MonoTypeOperatorFunction } from "rxjs";

/** Removes a prefix from the names of functions: with "app.", `app.main` becomes `main`. */
export function dropPrefix<E extends ProfileEvent>(prefix: string): MonoTypeOperatorFunction<E> {
  // This runs once for each distinct frame. Return null to remove one.
  return mapFrames((frame) => {
    if (!frame.func.name.startsWith(prefix)) return frame;
    const name = frame.func.name.slice(prefix.length);
    return frame.table.frame({ ...frame, func: { ...frame.func, name } });
  });
}

// Each option becomes a flag, and the operator runs when one of them is given.
export default function plugin(): OperatorPlugin<{ myOption: string }> {
  return {
    apiVersion: 1,
    name: "my-format",
    options: {
      myOption: { type: "string", argument: "<prefix>", description: "remove this from names" },
    },
    operator: (query) => dropPrefix(query.myOption),
  };
}
