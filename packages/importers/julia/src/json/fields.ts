import type { Input } from "@profpipe/core";

/** What a member of a JSON object has to be. */
export interface Rule<T> {
  readonly expected: string;
  accepts(value: unknown): value is T;
}

export const text: Rule<string> = {
  expected: "a string",
  accepts: (value) => typeof value === "string",
};

export const flag: Rule<boolean> = {
  expected: "true or false",
  accepts: (value) => typeof value === "boolean",
};

export const integer: Rule<number> = {
  expected: "a whole number",
  accepts: (value): value is number => Number.isSafeInteger(value),
};

export const size: Rule<number> = {
  expected: "a whole number of bytes, 0 or more",
  accepts: (value): value is number => integer.accepts(value) && value >= 0,
};

export const amount: Rule<number> = {
  expected: "a number, 0 or more",
  accepts: (value): value is number => typeof value === "number" && value >= 0 && value < 1e9,
};

export const id: Rule<string | number> = {
  expected: "a string or a whole number",
  accepts: (value): value is string | number => text.accepts(value) || Number.isInteger(value),
};

export const list: Rule<unknown[]> = {
  expected: "an array",
  accepts: (value) => Array.isArray(value),
};

/** The members of a parsed JSON object, checked as they are taken. `null` counts as absent. */
export class Fields {
  readonly #members: Readonly<Record<string, unknown>>;
  readonly #what: string;
  readonly #input: Input;

  /** `what` names the object in messages: "a frame". */
  constructor(value: unknown, what: string, input: Input) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      input.fail(`${what} must be an object`);
    }
    this.#members = value as Record<string, unknown>;
    this.#what = what;
    this.#input = input;
  }

  optional<T>(key: string, rule: Rule<T>): T | undefined {
    const value = this.#members[key] ?? undefined;
    if (value === undefined || rule.accepts(value)) return value;
    return this.#input.fail(`"${key}" of ${this.#what} must be ${rule.expected}`);
  }

  required<T>(key: string, rule: Rule<T>): T {
    return this.optional(key, rule) ?? this.#input.fail(`${this.#what} has no "${key}"`);
  }
}
