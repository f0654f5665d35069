// Gives a query the options of the report that it names, and its result that report's type.
import type { OperatorPlugin, Query, ReducerPlugin, Report, SourcePlugin } from "@profpipe/core";
import type { InputQuery } from "./open.js";

/** For each report among the plugins `P`, its query and its result. `Shared` has the options of all. */
export type Reports<P, Shared> = {
  [Reducer in P as Reducer extends ReducerPlugin<never, Report, infer Name> ? Name : never]: {
    readonly query: Given<OwnOptions<Reducer> & AddedOptions<P> & Shared & InputQuery>;
    readonly result: Reducer extends ReducerPlugin<never, infer Result> ? Result : never;
  };
};

export type QueryOf<Entry> = Entry extends { readonly query: infer Q } ? Q : never;
export type ResultOf<Entry> = Entry extends { readonly result: infer R } ? R : never;

/** Refuses other options in a variable too. By itself, TypeScript does so only in a literal. */
export type Exactly<Q, Given> = Q & {
  readonly [Key in Exclude<keyof Given, keyof Q | "report" | "to" | "style">]: never;
};

/** A query whose report is not known until it runs. */
export type UntypedQuery<Q> = Q &
  (string extends Q["report" & keyof Q] ? unknown : { readonly report: never });

type OwnOptions<P> = P extends { report(query: infer Q, context: never): unknown }
  ? Typed<Q>
  : never;

/** The options of all the plugins that are no reducers. One that does not type them allows any. */
type AddedOptions<P> = (P extends unknown ? (options: OptionsOf<P>) => void : never) extends (
  options: infer All,
) => void
  ? All
  : never;
type OptionsOf<P> =
  P extends ReducerPlugin<never>
    ? unknown
    : P extends OperatorPlugin<infer Q> | SourcePlugin<infer Q>
      ? Typed<Q>
      : Query;
type Typed<Q> = [Q] extends [never] ? Query : [keyof Q] extends [never] ? Query : Q;

/** A query may give a value as the command line would, and a list of one as that one. */
type Given<Options> = { readonly [Key in keyof Options]?: GivenValue<Options[Key]> | undefined };
type GivenValue<Value> =
  | Value
  | (Value extends readonly string[] ? string | number : never)
  | (Value extends number ? `${number}` | "all" : never)
  | (string extends Value ? number : never);
