import {
  type Frame,
  type Labels,
  perPrefixId,
  type ProfileEvent,
  type Runtime,
  runtimeOf,
  withFields,
} from "@profpipe/core";
import { cached, loadedBy } from "@profpipe/core/internal";
import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { installedPackageOf } from "./package-names.js";
import { isUserCode } from "./user-code.js";

/** The values of the label `package` that are no package. */
export const OWN_CODE = "(your code)";
export const RUNTIME_CODE = "(runtime)";

/**
 * Gives each event the label `package`: that of the innermost frame which is in an installed package
 * or is the user's. What the runtime does for a caller thus counts for that caller, and only the rest
 * is `(runtime)`. Events of a format without stacks, and those that have the label, stay as they are.
 *
 * @example
 * ```ts
 * samples.pipe(labelPackages(), flat({ by: "package" }));
 * ```
 */
export function labelPackages<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const labellers = new WeakMap<Runtime, (event: E) => Labels>();
      return source.pipe(
        map((event) => {
          const { origin, stack, labels, kind } = event;
          if (
            !origin.hasStacks ||
            (kind === "heap-object" && !event.heap.sites) ||
            labels.package !== undefined
          )
            return event;
          const labelsOf = cached(labellers, runtimeOf(origin), createLabeller);
          return withFields(event, stack, origin, labelsOf(event));
        }),
      );
    });
}

function createLabeller(runtime: Runtime): (event: ProfileEvent) => Labels {
  const names = [RUNTIME_CODE];
  const indexes = new Map([[RUNTIME_CODE, 0]]);
  const byFunc = new WeakMap<Frame["func"], number>();
  const indexOf = perPrefixId(0, (above, frame) => {
    const own = cached(byFunc, frame.func, () =>
      cached(indexes, packageOf(frame, runtime), (name) => names.push(name) - 1),
    );
    return own || above;
  });
  const variants = new WeakMap<Labels, Labels[]>();
  return ({ stack, labels }) => {
    const index = indexOf(stack);
    return (cached(variants, labels, () => [])[index] ??= { ...labels, package: names[index] });
  };
}

function packageOf(frame: Frame, runtime: Runtime): string {
  const loaded = loadedBy(frame.func);
  if (loaded !== undefined) return loaded ?? OWN_CODE;
  const path = frame.func.file.replaceAll("\\", "/");
  return (
    runtime.packageOf?.(path, frame) ??
    installedPackageOf(path) ??
    (isUserCode(frame, runtime.isLibrary) ? OWN_CODE : RUNTIME_CODE)
  );
}
