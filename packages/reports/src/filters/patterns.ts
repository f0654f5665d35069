// How an option that is given several times makes one operator.
import type { OperatorContext, ProfileEvent } from "@profpipe/core";
import { chain, warningsAsErrors } from "@profpipe/core/internal";
import { connect, ignoreElements, merge, type MonoTypeOperatorFunction } from "rxjs";

export type Step = MonoTypeOperatorFunction<ProfileEvent>;
export type Patterns = readonly string[];

/** Makes the operator for an option's value. */
export type Make<Value> = (value: Value, context: OperatorContext) => Step;

export function needed<Value>(make: Make<Value>): Make<Value> {
  return (value, context) => make(value, warningsAsErrors(context));
}

export function each(make: Make<string>): Make<Patterns> {
  return (values, context) => chain(values.map((value) => make(value, context)));
}

/** Tries each of several alternatives alone as well, since one that matches hides a typo in another. */
export function alternatives(make: Make<Patterns>): Make<Patterns> {
  return (values, context) => {
    if (values.length === 1) return make(values, context);
    const trials = values.map((value) => make([value], warningsAsErrors(context)));
    const all = make(values, { ...context, strict: false, onWarning: () => {} });
    return connect((events) =>
      merge(...trials.map((trial) => events.pipe(trial, ignoreElements())), all(events)),
    );
  };
}

export function anyOf(make: Make<string>): Make<Patterns> {
  return alternatives((patterns, context) => make(patterns.join("|"), context));
}
