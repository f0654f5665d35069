import type { Frame, JsonScanner } from "@profpipe/core";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  OPEN_ARRAY,
  OPEN_OBJECT,
  Vocabulary,
} from "@profpipe/core/internal";
import type { ProfileRecord } from "../profile.js";
import { FrameCache, type FrameText } from "./frame-cache.js";
import type { RecordDecoder } from "./records.js";

const KEYS = new Vocabulary({ stacktrace: 0 });

/** Reads records so that `JSON.parse` checks every byte, but sees each distinct frame only once. */
export class RecordParser {
  readonly #decoder: RecordDecoder;
  readonly #cache = new FrameCache();

  constructor(decoder: RecordDecoder) {
    this.#decoder = decoder;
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
    this.#cache.restart();
    for (let more = scanner.open(OPEN_ARRAY); more; more = scanner.more(CLOSE_ARRAY)) {
      scanner.peek();
      const { view, at, end } = scanner;
      const known = this.#cache.guess(view, at, end) ?? this.#findFrame(scanner);
      frames.push(known.frame);
      scanner.at = at + known.length;
    }
    return frames;
  }

  #findFrame(scanner: JsonScanner): FrameText {
    const start = scanner.at;
    scanner.skipValue();
    return this.#cache.find(scanner.view, start, scanner.at, () =>
      this.#decoder.frame(scanner.parse(scanner.decode(start, scanner.at), start)),
    );
  }
}
