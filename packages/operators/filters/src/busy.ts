import { isIdle, type ProfileEvent } from "@profpipe/core";
import { filter, type MonoTypeOperatorFunction } from "rxjs";

/** Drops the samples of idle and sleeping threads. Time in the collector is work, and stays. */
export function busy<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return filter((event) => event.kind !== "sample" || !isIdle(event));
}
