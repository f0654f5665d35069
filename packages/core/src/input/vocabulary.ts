import { Phrase } from "./phrase.js";

export interface Word {
  readonly number: number;
  /** With its quotes. */
  readonly phrase: Phrase;
  /** Another word with the same initial. */
  readonly next: Word | undefined;
}

/** Recognises a few quoted words by their bytes, so that no string is made. */
export class Vocabulary {
  readonly #byInitial = new Array<Word | undefined>(256).fill(undefined);

  constructor(words: Readonly<Record<string, number>>) {
    for (const [word, number] of Object.entries(words)) {
      const initial = word.charCodeAt(0);
      const phrase = new Phrase(`"${word}"`);
      this.#byInitial[initial] = { number, phrase, next: this.#byInitial[initial] };
    }
  }

  /** The word whose opening quote is at `at`. */
  find(view: DataView, at: number): Word | undefined {
    let word = this.#byInitial[view.getUint8(at + 1)];
    while (word !== undefined && !word.phrase.isAt(view, at)) word = word.next;
    return word;
  }
}
