import { formatName, type Place } from "@profpipe/core";
import { nameTest, toRegExp } from "@profpipe/core/internal";

export interface Search {
  readonly pattern: string;
  readonly namesOnly: boolean;
}

/** As typed, a search may also be JavaScript's `/^check/i`. A plain `/src/` is part of a path. */
export function patternOf(typed: string, anyCase: boolean): string {
  const [, body, flag] = /^\/(.+)\/(i?)$/s.exec(typed) ?? ([] as (string | undefined)[]);
  const isLiteral = body !== undefined && (flag === "i" || /[\^$|*+?()[\]\\]/.test(body));
  const pattern = isLiteral ? body : typed;
  return (anyCase || flag === "i") && !pattern.startsWith("(?i)") ? `(?i)${pattern}` : pattern;
}

/** Matches as the command line's filters do. It throws for a pattern that is no regular expression. */
export function matcherOf({ pattern, namesOnly }: Search): (place: Place) => boolean {
  const regExp = toRegExp("The search", pattern);
  const isNamed = nameTest(regExp);
  const isPath = (path = ""): boolean => !namesOnly && path !== "" && regExp.test(path);
  return (place) => {
    const { name, file = "", line = 0, column = 0, displayPath } = place;
    const isAnonymous =
      name === "" && pattern.includes("anonymous") && regExp.test(formatName(place));
    return (
      isNamed({ name, file, line, column }) || isAnonymous || isPath(file) || isPath(displayPath)
    );
  };
}
