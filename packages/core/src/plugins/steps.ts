// What the engine and the built-in filters both do with operators.
import type { MonoTypeOperatorFunction } from "rxjs";
import { ProfpipeError } from "../errors.js";
import type { OperatorContext } from "./operator.js";
import type { Query } from "./query.js";
import type { ReducerPlugin } from "./reducer.js";

export function chain<T>(
  steps: readonly (MonoTypeOperatorFunction<T> | false)[],
): MonoTypeOperatorFunction<T> {
  return (source) => steps.reduce((events, step) => (step ? events.pipe(step) : events), source);
}

/** For an option that shapes the rows or the figures, and so must apply in a check. */
export function warningsAsErrors(context: OperatorContext): OperatorContext {
  const hint = "A check needs each of its filters to apply: correct it, or leave it out.";
  const onWarning: OperatorContext["onWarning"] = ({ message, source }) => {
    throw new ProfpipeError("usage", message.replace(/\.$/, ""), { source, hint });
  };
  return context.strict ? { ...context, onWarning } : context;
}

export function givesVerdict({ verdict }: Pick<ReducerPlugin, "verdict">, query: Query): boolean {
  return typeof verdict === "string" ? query[verdict] !== undefined : verdict === true;
}
