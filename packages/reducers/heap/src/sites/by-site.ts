import {
  type HeapObject,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Warning,
  withFields,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { type MonoTypeOperatorFunction, Observable } from "rxjs";
import { SITE_NOTES } from "./allocated-at.js";

/**
 * Gives each object of a heap the stack that allocated it. One with several possible stacks is shared
 * among them, and a sampled one stands for those that were not. A heap without sites is an error.
 * Other kinds of event pass unchanged.
 *
 * @example
 * ```ts
 * read("app.heapsnapshot", v8HeapSnapshot()).pipe(allocationSites(), flat());
 * ```
 */
export function allocationSites<E extends ProfileEvent>({
  onWarning,
}: { readonly onWarning?: (warning: Warning) => void } = {}): MonoTypeOperatorFunction<E> {
  return (source) =>
    new Observable((subscriber) => {
      const origins = new WeakMap<Origin, Origin>();
      function originOf({ origin, heap: { sites } }: HeapObject): Origin {
        if (!sites) throw noSites(origin);
        for (const message of SITE_NOTES[sites.basis])
          onWarning?.({ code: `${sites.basis}-sites`, message, source: origin.source });
        return {
          ...origin,
          hasStacks: true,
          ...(sites.basis === "sampled" && { estimated: true }),
        };
      }

      function place(object: E & HeapObject): void {
        const origin = cached(origins, object.origin, () => originOf(object));
        const { heap, index, count, bytes } = object;
        const sites = heap.sites?.of(index) ?? [];
        if (sites.length === 0 && !origin.estimated)
          subscriber.next(withFields(object, null, origin));
        for (const { stack, weight } of sites) {
          const event = withFields(object, stack, origin);
          subscriber.next(
            weight === 1 ? event : { ...event, count: count * weight, bytes: bytes * weight },
          );
        }
      }

      return source.subscribe({
        next(event) {
          try {
            if (event.kind === "heap-object") place(event as E & HeapObject);
            else subscriber.next(event);
          } catch (error) {
            subscriber.error(error);
          }
        },
        error: (error) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
    });
}

function noSites({ source }: Origin): ProfpipeError {
  return new ProfpipeError(
    "usage",
    "this heap dump does not say where its objects were allocated",
    {
      source,
      hint: (spell) =>
        `For Node.js and Julia, use \`profpipe record --heap --allocations\`. For Luau, dump while an AllocationSampler runs. For HashLink, give ${spell("allocations", "track.dump")}.`,
    },
  );
}
