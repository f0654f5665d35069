import type { History } from "./history.js";
import { change, type Suspect } from "./suspects.js";

/** True when most of the growth is in long strings that are alive only through V8's slices of them. */
export function keepsSlicedStrings({ parts, bytes }: Suspect): boolean {
  const behindSlices = new Set<History | undefined>();
  for (const part of parts) {
    const { holder } = part;
    if (holder?.group.step.class === "sliced string" || behindSlices.has(holder))
      behindSlices.add(part);
  }
  const kept = parts.filter((part) => behindSlices.has(part));
  return kept.reduce((sum, part) => sum + change(part.bytes), 0) * 2 > change(bytes);
}
