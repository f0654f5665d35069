import { numberIn } from "../events/labels.js";
import { arrangeReport } from "./arrange.js";
import { NONE } from "./places.js";
import { fieldOf, type Place, type Report } from "./report.js";

export interface SortOptions {
  /** A column's key, or `location` for file, name and line. Further keys break ties. */
  readonly by: string | readonly string[];
  /** By default numbers descend, `true` comes first, and text and `location` ascend. */
  readonly order?: "ascending" | "descending";
  /** Compares numbers by size, whatever their sign. */
  readonly absolute?: boolean;
}

/** Sorts a table's rows, or the children of every node of a tree. Ties keep their order. */
export function sortReport<R extends Report>(report: R, options: SortOptions): R {
  const compare = comparisonOf(options);
  return arrangeReport(report, (items) => (items.length < 2 ? items : items.toSorted(compare)));
}

export function comparisonOf(options: SortOptions): (a: object, b: object) => number {
  const comparisons = [options.by].flat().map((key) => comparisonBy(key, options));
  return (a, b) => {
    for (const compare of comparisons) {
      const difference = compare(a, b);
      if (difference !== 0) return difference;
    }
    return 0;
  };
}

function comparisonBy(key: string, options: SortOptions): (a: object, b: object) => number {
  const numberSign = options.order === "ascending" ? 1 : -1;
  const textSign = options.order === "descending" ? -1 : 1;
  if (key === "location") return (a, b) => textSign * compareLocations(a as Place, b as Place);
  const size = options.absolute ? Math.abs : (value: number): number => value;
  const read = key.includes(".") ? fieldOf : Reflect.get;
  return (a, b) => {
    const left: unknown = read(a, key);
    const right: unknown = read(b, key);
    if (typeof left === "number" && typeof right === "number") {
      return numberSign * (size(left) - size(right) || 0);
    }
    if (typeof left === "boolean" && typeof right === "boolean") {
      return numberSign * (Number(left) - Number(right));
    }
    if (typeof left === "string" && typeof right === "string") {
      return (
        textSign *
        (key === "name" ? compareNames(a as Place, b as Place) : compareText(left, right))
      );
    }
    return rankOf(left) - rankOf(right);
  };
}

/** Numbers come before text, and missing values last. */
function rankOf(value: unknown): number {
  if (typeof value === "number") return 0;
  return typeof value === "string" ? 1 : 2;
}

/** A place with neither file nor name comes last. */
function compareLocations(a: Place, b: Place): number {
  return (
    Number(!a.file && !a.name) - Number(!b.file && !b.name) ||
    compareText(a.file ?? "", b.file ?? "") ||
    compareNames(a, b) ||
    (a.line ?? 0) - (b.line ?? 0)
  );
}

/** Numbers in labels are compared as numbers, so frame 9 comes before frame 10. */
function compareNames(a: Place, b: Place): number {
  if (!mayBeLabel(a) && !mayBeLabel(b)) return compareText(a.name, b.name);
  const [left, right] = [partsOf(a), partsOf(b)];
  for (let i = 0; i < Math.min(left.length, right.length); i++) {
    const [x, y] = [left[i], right[i]];
    const difference =
      typeof x === "string" && typeof y === "string"
        ? compareText(x, y)
        : rankOf(x) - rankOf(y) || Number(x) - Number(y);
    if (difference !== 0) return difference;
  }
  return left.length - right.length;
}

function mayBeLabel({ name, file, labels }: Place): boolean {
  return !file && (labels !== undefined || name.includes(" "));
}

/** The values of a row of labels, or the label and the number in a frame such as `game_frame 9`. */
function partsOf(place: Place): (string | number)[] {
  const { name, labels = {} } = place;
  if (!mayBeLabel(place)) return [name];
  const values = Object.values(labels).map((value) => value ?? NONE);
  const parts = values.join(", ") === name ? values : name.split(/(?<=^\S+ )(?=\d+$)/);
  return parts.map((part) => numberIn(part) ?? part);
}

/** By code point, which is the order of UTF-8 bytes and the same in every locale. */
function compareText(a: string, b: string): number {
  if (a === b) return 0;
  let at = 0;
  while (a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
