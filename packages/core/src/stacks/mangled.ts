/**
 * Loads a function that turns a linker's name into the source's, and leaves any other as it is.
 * Importers call it only for a file that has such names. `@profpipe/demangle` exports one.
 */
export type Demangler = () => Promise<(name: string) => string>;

/** True for a name in the Itanium scheme or in Rust's, with macOS's further underscore or without. */
export function isMangled(name: string): boolean {
  return /^__?(?:Z[A-Z\d]|Z(?:n[wa]|d[la]|[a-z]{2}[A-Z])|R\d*[CMXYNI][a-zA-Z\d_])/.test(name);
}
