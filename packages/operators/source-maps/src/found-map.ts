import type { Script } from "./script.js";

export interface FoundMap {
  /** The code that ran, if it is at hand. */
  readonly script: Script | undefined;
  /** What the map's sources are relative to, as the capture would spell it. */
  readonly url: string;
  /** False when the sources in it must not be shown. */
  readonly isInside: boolean;
  readonly modified: number;
  /** True for a copy, whose time says nothing of the build. */
  readonly hasMoved: boolean;
  /** Its JSON, as text or parsed. It may throw. */
  read(): unknown;
}
