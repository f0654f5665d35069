export const LF = 0x0a;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const BACKSLASH = 0x5c;

export function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === LF || byte === 0x0d || byte === 0x09;
}

/**
 * Finds where JSON values end, chunk after chunk, without parsing them. `JSON.parse` then checks
 * and builds many values in one call, several times as fast as a tokenizer written in JavaScript.
 */
export class JsonScanner {
  /** The deepest nesting met. */
  deepest = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;

  /**
   * The index of the first `]` or `}`, and with `atSeparator` also `,` or `:`, that is outside
   * every string and bracket opened since the scan began; or of a line end inside a string, where
   * none may be. -1 if `to` comes first: call again with the bytes that follow.
   */
  scan(bytes: Uint8Array, from: number, to: number, atSeparator: boolean): number {
    let at = from;
    if (this.#escaped && at < to) {
      this.#escaped = false;
      at++;
    }
    while (at < to) {
      if (this.#inString) {
        let byte = 0;
        while (at < to && (byte = bytes[at]) !== QUOTE && byte !== BACKSLASH && byte !== LF) at++;
        if (at === to) break;
        if (byte === LF) return at;
        if (byte === QUOTE) this.#inString = false;
        else if (++at === to) this.#escaped = true;
      } else {
        const byte = bytes[at];
        if (byte === QUOTE) this.#inString = true;
        else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
          if (++this.#depth > this.deepest) this.deepest = this.#depth;
        } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
          if (this.#depth === 0) return at;
          this.#depth--;
        } else if (atSeparator && this.#depth === 0 && (byte === COMMA || byte === COLON)) {
          return at;
        }
      }
      at++;
    }
    return -1;
  }
}
