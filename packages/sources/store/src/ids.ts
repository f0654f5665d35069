// Ids have 63 bits, so that they fit every engine's signed integer.
import { createHash, randomBytes } from "node:crypto";
import type { Series } from "./schema.js";

export function hashOf(parts: Iterable<string | NodeJS.TypedArray>): bigint {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest().readBigUInt64BE() >> 1n;
}

export function randomId(): bigint {
  return randomBytes(8).readBigUInt64BE() >> 1n;
}

/** @param values - Those of the frame's row after its id, as a JSON array. */
export function frameId(values: string): bigint {
  return hashOf([values]);
}

export function stackId(frames: readonly bigint[]): bigint {
  return hashOf([new BigInt64Array(frames)]);
}

/**
 * Equal for captures with equal events and labels. In layout 1 this was a capture's id.
 *
 * @param timestamps - Those of the samples, added up.
 */
export function contentId(
  labels: string,
  sections: string,
  timestamps: number,
  samples: readonly Series[],
): bigint {
  const content = samples.flatMap(({ section, kind, labels, metric, stacks, values }) => [
    JSON.stringify([section, kind, labels, metric, stacks.length]),
    new BigInt64Array(stacks),
    new Float64Array(values),
  ]);
  return hashOf([JSON.stringify([labels, sections, timestamps]), ...content]);
}

/** Two integers for each id, for a `PairIndex`. A map is slow to find a `bigint`. */
export function halvesOf(ids: Series["stacks"]): Int32Array {
  const { buffer, byteOffset } = ids instanceof BigInt64Array ? ids : new BigInt64Array(ids);
  return new Int32Array(buffer, byteOffset, 2 * ids.length);
}
