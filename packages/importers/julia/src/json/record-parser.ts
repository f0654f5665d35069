import type { Frame, JsonScanner } from "@profpipe/core";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  OPEN_ARRAY,
  OPEN_OBJECT,
  ValueCache,
  Vocabulary,
} from "@profpipe/core/internal";
import type { ProfileRecord } from "../profile.js";
import type { RecordDecoder } from "./records.js";

const KEYS = new Vocabulary({ stacktrace: 0 });

/** Reads records so that `JSON.parse` checks every byte, but sees each distinct frame only once. */
export class RecordParser {
  readonly #decoder: RecordDecoder;
  readonly #frames: ValueCache<Frame>;

  constructor(decoder: RecordDecoder) {
    this.#decoder = decoder;
    this.#frames = new ValueCache((frame) => decoder.frame(frame));
  }

  read(scanner: JsonScanner): ProfileRecord {
    if (scanner.peek() !== OPEN_OBJECT) return this.#decoder.record(scanner.value());
    const start = scanner.at;
    let [withoutFrames, rest] = ["", start];
    let frames: Frame[] | undefined;
    for (let more = scanner.open(OPEN_OBJECT); more; more = scanner.more(CLOSE_OBJECT)) {
      if (scanner.key(KEYS) < 0 || scanner.peek() !== OPEN_ARRAY) scanner.skipValue();
      else {
        withoutFrames += `${scanner.decode(rest, scanner.at)}[]`;
        frames = this.#readFrames(scanner);
        rest = scanner.at;
      }
    }
    withoutFrames += scanner.decode(rest, scanner.at);
    return this.#decoder.record(scanner.parse(withoutFrames, start), frames);
  }

  #readFrames(scanner: JsonScanner): Frame[] {
    const frames: Frame[] = [];
    this.#frames.restart();
    for (let more = scanner.open(OPEN_ARRAY); more; more = scanner.more(CLOSE_ARRAY))
      frames.push(this.#frames.next(scanner));
    return frames;
  }
}
