/** A program's source file, script or source map. */
export interface SourceFile {
  /** Where it is now. */
  readonly path: string;
  /** True when it is under the source root. The contents of any other file must not be shown. */
  readonly isInside: boolean;
  /** True when it is not where the capture says, so that it may be another file of that name. */
  readonly hasMoved: boolean;
  /** When it was last written, in milliseconds since 1970. */
  readonly modified: number;
  /** `undefined` if it cannot be read. */
  read(): string | undefined;
}

/** Finds the files that a capture names. It is synchronous, as streams of events are. */
export interface SourceRoot {
  /**
   * The file at a path or, if it has moved, the one whose path ends most like it. A URL is looked
   * up in the same way, and never fetched. With `exact`, only an absolute path or that of an
   * installed package is followed: a library's `array.jl` is not the user's.
   */
  find(path: string, options?: { readonly exact?: boolean }): SourceFile | undefined;
}
