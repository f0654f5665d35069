// What profpipe and its guard say to each other.

/** The first message names the process. Calls to its inspector follow, and then `close`. */
export type Request =
  | { readonly type: "open"; readonly pid: number }
  | { readonly type: "call"; readonly text: string }
  | { readonly type: "close" };

export type Reply =
  | Opened
  /** An answer or a notification of the inspector. */
  | { readonly type: "message"; readonly text: string }
  /** The inspector has hung up. */
  | { readonly type: "ended" }
  | Closed;

export interface Opened {
  readonly type: "opened";
  readonly url: string;
  /** False if the inspector was open before. */
  readonly isOurs: boolean;
}

/** The last reply, which comes in place of `opened` if there is a refusal. */
export interface Closed {
  readonly type: "closed";
  readonly refusal?: { readonly reason: string; readonly hint?: string };
  /** A sentence for each inspector that we opened and could not close. */
  readonly leftOpen: readonly string[];
}

export class Refusal extends Error {
  readonly hint: string | undefined;

  constructor(reason: string, hint?: string) {
    super(reason);
    this.hint = hint;
  }
}
