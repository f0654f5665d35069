// Nearly all of a trace of samples is the lists of numbers in its chunks. They are read as columns.
import { Column, type JsonScanner } from "@profpipe/core";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  isDigit,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  Phrase,
  Vocabulary,
} from "@profpipe/core/internal";

const LISTS = ["samples", "timeDeltas", "lines", "columns"];
/** Each holds the next. */
const OBJECTS = ["data", "cpuProfile"];
const NAMES = [...LISTS, ...OBJECTS, "nodes", "source", "startTime", "endTime"];
const KEYS = new Vocabulary(Object.fromEntries(NAMES.map((name, key) => [name, key])));
/** As Chrome begins them. Other spellings are left to `JSON.parse`. */
const OPENING = new Phrase('{"data":{"cpuProfile":');

export class ChunkScanner {
  readonly #lists = LISTS.map(() => new Column(Float64Array));

  /** Reads an event's `args`, if they are a chunk's. Its lists last until the next call. */
  read(scanner: JsonScanner): object | undefined {
    scanner.peek();
    return OPENING.isAt(scanner.view, scanner.at) ? this.#members(scanner, 0) : undefined;
  }

  #members(scanner: JsonScanner, depth: number): object {
    const members: Record<string, unknown> = {};
    for (let more = scanner.open(OPEN_OBJECT); more; more = scanner.more(CLOSE_OBJECT)) {
      const key = scanner.key(KEYS);
      const first = scanner.peek();
      if (key < 0) scanner.skipValue();
      else if (key < LISTS.length && first === OPEN_ARRAY)
        members[NAMES[key]] = readNumbers(scanner, this.#lists[key]);
      else if (NAMES[key] === OBJECTS[depth] && first === OPEN_OBJECT)
        members[NAMES[key]] = this.#members(scanner, depth + 1);
      else members[NAMES[key]] = scanner.value();
    }
    return members;
  }
}

/** A list with anything else in it comes as an array. */
function readNumbers(scanner: JsonScanner, list: Column<Float64Array>): unknown {
  const start = scanner.at;
  list.length = 0;
  for (let more = scanner.open(OPEN_ARRAY); more; more = scanner.more(CLOSE_ARRAY)) {
    list.length = scanner.smallNumbers(list.data, list.length);
    const first = scanner.peek();
    if (!isDigit(first) && first !== MINUS) {
      scanner.at = start;
      return scanner.value();
    }
    list.push(scanner.number());
  }
  return list.view();
}
