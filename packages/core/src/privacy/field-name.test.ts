import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { isFieldName } from "./field-name.js";

test.each([
  ...["cache", "_events", "__proto__", "#private", "$el", "MAX_OPEN_FILES", "max_open_files"],
  ...["m_Position", "toJSON", "kTLSContext", "größe", "玩家", "x1", "utf8", "sha256", "int32Array"],
  ...[
    "level2_items",
    "writeu8",
    "writef64",
    "Vector3",
    "p99",
    "last24h",
    "get size",
    "<symbol nodejs.util.inspect.custom>",
    "<WeakMap value>",
  ],
])("%s is a field", (name) => expect(isFieldName(name)).toBe(true));

test.each([
  ...["ada@example.com", "Ada Lovelace", "10.0.0.1", "example.com", "/users/ada", "+15550100", ""],
  ...["4111111111111111", "user_17", "player1234567", "hunter2", "tok_abc123", "sk_live_ABCDEF"],
  ...["AKIAIOSFODNN7EXAMPLE", "eyJhbGciOiJIUzI1NiJ9", "<symbol ada@example.com>", "get a@b.org"],
  ...["3f2504e0-4f89-11d3-9a0c-0305e82c3301", "<symbol API_TOKEN1>", "<ada@example.com>"],
])("%j may be data", (name) => expect(isFieldName(name)).toBe(false));

test.each([
  ["hex", 16],
  ["base64url", 32],
] as const)("of 2,000 tokens in %s with %d characters, none is a field", (encoding, length) => {
  const tokenOf = (n: number) => createHash("sha256").update(`${n}`).digest(encoding);
  const tokens = Array.from({ length: 2000 }, (_, n) => tokenOf(n).slice(0, length));
  expect(tokens.filter(isFieldName)).toEqual([]);
});
