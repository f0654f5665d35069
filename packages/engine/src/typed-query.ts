// Gives a query the options of the report that it names, and its result that report's type.
import type { OperatorPlugin, Query, ReducerPlugin, Report, SourcePlugin } from "@profpipe/core";
import type { InputQuery } from "./open.js";

/** `Q`, if it has no option that its report lacks. `Shared` has those of all reports. */
export type CheckedQuery<Q, P, Shared> = [ReducerFor<Q, P>] extends [never]
  ? Query & (string extends NameIn<Q> | NameOf<P> ? unknown : { readonly report: NameOf<P> })
  : Only<Q, OwnOptions<ReducerFor<Q, P>> & AddedOptions<P> & Shared & InputQuery & Frame>;

/** The report that `Q` gives. One that is made for an exporter or a style may be of any kind. */
export type ReportOf<Q, P> = [ReducerFor<Q, P>] extends [never]
  ? Report
  : Q extends { readonly to: string } | { readonly style: string }
    ? Report
    : ReducerFor<Q, P> extends ReducerPlugin<never, infer R>
      ? R
      : Report;

interface Frame {
  readonly report?: string;
  readonly to?: string;
}

type NameIn<Q> = "report" extends keyof Q ? Q["report"] : "summary";
type NameOf<P> = P extends ReducerPlugin<never, Report, infer Name> ? Name : never;
type ReducerFor<Q, P> =
  P extends ReducerPlugin<never, Report, infer Name>
    ? string extends Name
      ? never
      : NameIn<Q> extends Name
        ? P
        : never
    : never;

type OwnOptions<P> = P extends { report(query: infer Q, context: never): unknown }
  ? Typed<Q>
  : never;

/** The options of the plugins that are no reducers. One that does not type them allows any. */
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

type Only<Q, Options> = {
  readonly [Key in keyof Q]: Key extends keyof Options ? Given<Options[Key]> : never;
};

/** A query may give a value as the command line would, and a list of one as that one. */
type Given<Value> =
  | Value
  | undefined
  | (Value extends readonly string[] ? string : never)
  | (Value extends number ? `${number}` | "all" : never)
  | (string extends Value ? number : never);
