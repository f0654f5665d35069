// What the names of the filters tell of the weight that they removed. Other words tell nothing.

/** These drop an event for what it has, and so never for frames that its stack has lost. */
const BLIND_TO_LOSS =
  /^--(where|from|until|ignore|busy|own|hide|show|strip-path|internal|recursion|label-root|label-leaf)( |$)/;
const PICKS_PART = /^--(focus|also-focus|show-from|where|from|until|busy)( |$)/;
/** These keep the same events whatever their frames are called. Any other condition may not. */
const IGNORES_NAMES =
  /^(--(where|from|until|busy|strip-path|internal|recursion|label-root|label-leaf|no-ownership)|per|sampled at)( |$)/;

/** The condition of a side to which a source map was applied while it was read. */
export const MAPPED = "--source-maps";

/** Mapping removes no weight, and that it was asked for does not say that there was a map. */
export function withoutMapFlags(conditions: readonly string[] = []): string[] {
  return conditions.filter((each) => each !== MAPPED && each !== "--no-source-maps");
}

export function dependsOnNames(conditions: readonly string[]): boolean {
  return withoutMapFlags(conditions).some((each) => !IGNORES_NAMES.test(each));
}

export interface Scope {
  /** True when no event that the filters dropped belongs to the figure, however unplaced it is. */
  readonly dropsRightly: boolean;
  /** True when the figure is that of sampled threads, so other threads and programs are not in it. */
  readonly isOfThreads: boolean;
  /** True when the question is about a part of the program, to which elapsed time does not apply. */
  readonly isPart: boolean;
}

export function scopeOf(filters: readonly string[] = []): Scope {
  return {
    dropsRightly: filters.length > 0 && filters.every((each) => BLIND_TO_LOSS.test(each)),
    isOfThreads: filters.some((each) => each.startsWith("--where thread=")),
    isPart: filters.some((each) => PICKS_PART.test(each)),
  };
}
