import { isProfpipeError } from "@profpipe/core";

/** One way in which a plugin breaks its contract. */
export interface ConformanceFailure {
  /** The name of the check, such as `chunks` or `truncation`. */
  readonly check: string;
  /** What the kit did. */
  readonly did: string;
  readonly expected: string;
  readonly got: string;
  /** What to change. */
  readonly fix: string;
}

/** What the kit throws. The message explains each of the `failures`. */
export class ConformanceError extends Error {
  override readonly name = "ConformanceError";
  readonly failures: readonly ConformanceFailure[];

  constructor(subject: string, failures: readonly ConformanceFailure[]) {
    const count = failures.length === 1 ? "a check" : `${failures.length} checks`;
    super([`${subject} fails ${count}.`, ...failures.map(explain)].join("\n\n"));
    this.failures = failures;
  }
}

function explain({ check, did, expected, got, fix }: ConformanceFailure): string {
  return `[${check}] ${did}\n  Expected: ${expected}\n  Got:      ${got}\n  Fix:      ${fix}`;
}

/** What a check returns: its first finding, or nothing. */
export type Finding = Omit<ConformanceFailure, "check"> | undefined;

/** Keeps the first finding of each check. A second one usually has the same cause. */
export class Findings {
  readonly #failures = new Map<string, ConformanceFailure>();

  /** Runs a check unless it has failed before, and says whether it has always passed. */
  async run(check: string, find: () => Finding | Promise<Finding>): Promise<boolean> {
    const finding = this.#failures.has(check) ? undefined : await find();
    if (finding) this.#failures.set(check, { check, ...finding });
    return !this.#failures.has(check);
  }

  throwIfAny(subject: string): void {
    if (this.#failures.size > 0) throw new ConformanceError(subject, [...this.#failures.values()]);
  }
}

/** True for an error that tells a user what is wrong, as opposed to a crash. */
export function isRefusal(error: unknown): boolean {
  return isProfpipeError(error) && error.code !== "plugin";
}

export function describeError(error: unknown): string {
  if (!isProfpipeError(error)) return String(error);
  const cause = error.code === "plugin" && error.cause instanceof Error ? error.cause : undefined;
  const thrownAt = cause?.stack?.split("\n").find((line) => line.startsWith("    at "));
  return `the error "${error.code}": ${error.message}${thrownAt ? ` (${thrownAt.trim()})` : ""}`;
}

export function checkShape(assert: () => void): Finding {
  try {
    return void assert();
  } catch (error) {
    return {
      did: "Looked at the plugin as profpipe does when it loads one.",
      expected: "an object with apiVersion 1, a name and the functions of its contract",
      got: isProfpipeError(error) ? error.message : String(error),
      fix: "Give the object the type Importer or Exporter, and the compiler will name what is missing.",
    };
  }
}
