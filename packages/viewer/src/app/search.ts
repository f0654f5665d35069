import { formatLocation, formatName, type Place, printable } from "@profpipe/core";
import { nameTest, toRegExp } from "@profpipe/core/internal";

export interface Search {
  /** As it was typed. */
  readonly text: string;
  readonly anyCase?: boolean;
  readonly namesOnly?: boolean;
}

/** A frame or a row, with what its other cells show. */
export type Searched = Place & { readonly cells?: readonly string[] };

/** As typed, a search may also be JavaScript's `/^check/i`. A plain `/src/` is part of a path. */
export function patternOf(typed: string, anyCase: boolean): string {
  const [, body, flag] = /^\/(.+)\/(i?)$/s.exec(typed) ?? ([] as (string | undefined)[]);
  const isLiteral = body !== undefined && (flag === "i" || /[\^$|*+?()[\]\\]/.test(body));
  const pattern = isLiteral ? body : typed;
  return (anyCase || flag === "i") && !pattern.startsWith("(?i)") ? `(?i)${pattern}` : pattern;
}

/** There is none for text such as `main.(*Server)`. */
export function regExpOf({ text, anyCase = false }: Search): RegExp | undefined {
  try {
    return toRegExp("The search", patternOf(text, anyCase));
  } catch {
    return undefined;
  }
}

/** Finds the text as it stands on the screen, and also what it matches as a filter's pattern. */
export function matcherOf(search: Search): (place: Searched) => boolean {
  const { namesOnly, anyCase } = search;
  const regExp = regExpOf(search);
  const isNamed = regExp && nameTest(regExp);
  const folded = (text: string): string => (anyCase ? text.toLowerCase() : text);
  // What is copied may have spaces around it, or the mark of a cut.
  const wanted = folded(search.text.trim().replace(/^…(?=.)|(?<=.)…$/g, ""));
  const has = (text: string): boolean => wanted !== "" && folded(printable(text)).includes(wanted);
  const fits = (text = ""): boolean => text !== "" && (regExp?.test(text) === true || has(text));
  return (place) => {
    const { name, file = "", line = 0, column = 0, displayPath, cells = [] } = place;
    const shown = formatName(place);
    if (isNamed?.({ name, file, line, column })) return true;
    // An anonymous function must not be found by every letter of that word.
    if (name === "" ? /anon|\(/.test(wanted) && fits(shown) : has(name)) return true;
    if (namesOnly) return false;
    const location = formatLocation(place);
    return (
      [file, displayPath, ...cells].some(fits) ||
      (location !== "" && (has(location) || (wanted.includes(" ") && has(`${shown} ${location}`))))
    );
  };
}
