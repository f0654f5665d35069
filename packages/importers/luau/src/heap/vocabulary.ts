/** The state of a text that is no word's beginning. */
const STRAY = 0;
export const START = 1;

/** A trie that recognises a few words while their bytes are scanned, so that no string is made. */
export class Vocabulary {
  /** The state after a byte, at `state * 256 + byte`. */
  readonly transitions: Uint8Array = new Uint8Array(256 * 256);
  /** The number of the word that ends in each state, or -1. */
  readonly words: Int8Array = new Int8Array(256).fill(-1);

  /** The words may have 250 distinct beginnings in all. */
  constructor(words: Readonly<Record<string, number>>) {
    let states = START + 1;
    for (const [word, number] of Object.entries(words)) {
      let state = START;
      for (let i = 0; i < word.length; i++) {
        const at = state * 256 + word.charCodeAt(i);
        if (this.transitions[at] === STRAY) this.transitions[at] = states++;
        state = this.transitions[at];
      }
      this.words[state] = number;
    }
  }
}
