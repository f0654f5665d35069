// The checks that hold for anything that is piped onto events: operators and reducers alike.
import type { ProfileEvent } from "@profpipe/core";
import { lastValueFrom, map, Observable, type OperatorFunction, throwError, toArray } from "rxjs";
import { describeError, type Finding } from "../failures.js";
import { DEFAULT_TIMEOUT, HUNG, within } from "../wait.js";

type Step<T = unknown> = OperatorFunction<ProfileEvent, T>;

/** All that a step gives for these events, which are frozen; or what came instead. */
export async function outputOf<T>(
  step: Step<T>,
  events: Observable<ProfileEvent>,
): Promise<{ output: T[] } | { fault: string; error?: unknown }> {
  try {
    const output = await within(
      DEFAULT_TIMEOUT,
      lastValueFrom(events.pipe(map(freeze), step, toArray())),
    );
    return output === HUNG ? { fault: "no end" } : { output };
  } catch (error) {
    return { fault: describeError(error), error };
  }
}

function freeze(event: ProfileEvent): ProfileEvent {
  if (event.kind === "sample") Object.freeze(event.values);
  return Object.freeze(event);
}

export async function checkErrors(step: Step): Promise<Finding> {
  const error = new Error("the input broke");
  const result = await outputOf(
    step,
    throwError(() => error),
  );
  if ("error" in result && result.error === error) return undefined;
  return {
    did: "Made the source fail.",
    expected: "the same error, and no result",
    got: "fault" in result ? result.fault : "a result",
    fix: "Let errors pass: a report on a broken input would be taken for the truth.",
  };
}

export function checkCancellation(step: Step): Finding {
  let subscribers = 0;
  const endless = new Observable<ProfileEvent>(() => {
    subscribers++;
    return () => subscribers--;
  });
  const subscription = endless.pipe(step).subscribe({ error: () => {} });
  subscription.unsubscribe();
  if (subscribers === 0) return undefined;
  return {
    did: "Subscribed, and unsubscribed.",
    expected: "the source to be unsubscribed, which is what closes a file",
    got: "a source that is still running",
    fix: "Return the inner subscription from `new Observable()`, or build on an RxJS operator or createReducer().",
  };
}
