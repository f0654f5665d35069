// Ids have 63 bits, so that they fit every engine's signed integer.
import { createHash, randomBytes } from "node:crypto";

export function hashOf(parts: Iterable<string | NodeJS.TypedArray>): bigint {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest().readBigUInt64BE() >> 1n;
}

export function randomId(): bigint {
  return randomBytes(8).readBigUInt64BE() >> 1n;
}
