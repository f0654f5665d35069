import { type ProfileEvent, type Sample, withFields } from "@profpipe/core";
import { defer, map, type MonoTypeOperatorFunction } from "rxjs";

/**
 * Puts a collection that has no callers on the stack that ran before it, as DevTools does, so that
 * a function's budget includes the pauses that it causes. No row's self weight changes.
 */
export const placeCollections: MonoTypeOperatorFunction<ProfileEvent> = (source) =>
  defer(() => {
    let last: Sample | undefined;
    function place(event: ProfileEvent): ProfileEvent {
      if (event.kind !== "sample" || !event.origin.ordered) return event;
      const { stack, labels, origin } = event;
      if (labels.state !== "gc" || stack?.depth !== 1) return (last = event);
      const { thread, pid } = last?.labels ?? {};
      if (last?.origin !== origin || thread !== labels.thread || pid !== labels.pid) return event;
      return withFields(event, stack.frame.table.push(last.stack, stack.frame));
    }
    return source.pipe(map(place));
  });
