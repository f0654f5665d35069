// A heap does not say whether a name is a field or the key of a map, so its spelling has to.

/** The name of an edge, or of a frame, in place of a key that may be data. */
export const HIDDEN_KEY = "[*]";

const LONGEST_NAME = 48;
const LONGEST_WORD = 20;

const IDENTIFIER = /^#?[\p{L}_$][\p{L}\p{M}_$]*$/u;
/** The numbers that programmers put in names: a width, as in `writeu16`, or a small one after a short word. */
const USUAL_NUMBER =
  /(?:(?<=[A-Za-z])(?:1[068]|32|64|128|256|512)|(?<=(?:^|_|[a-z](?=[A-Z]))[A-Za-z]{1,4})\d\d|(?<=(?:^|[_$#]|[a-z](?=[A-Z]))[A-Za-z]{1,5}|[iu]|[Vv]ector)\d)(?!\d)/;
const INNER_UNDERSCORES = /(?<=[^_])_+(?=[^_])/g;
const WORDS = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
/** A name has few such words, and a random token has many: one letter, no vowel, or hard to say. */
const ODD_WORD = /^.$|^[^aeiouy]+$|[^aeiouy]{4}|q(?!u)./i;
const ACRONYM = /^[A-Z]{2,3}$/;
const MOST_ODD_WORDS = 2;
const CONSONANTS = /[^aeiouy]{6}/i;

/** What runtimes put around a name: `get size`, `<symbol nodejs.dispose>`, `<WeakMap value>`. */
const ACCESSOR = /^[gs]et /;
const SYMBOL = /^<symbol (.*)>$/s;
const BRACKETED = /^[<[(](\w+(?: \w+)?)[>\])]$/;

/** True for a name that is spelled as programmers spell a field, and so is not a user's data. */
export function isFieldName(name: string): boolean {
  const bare = name.replace(ACCESSOR, "");
  const parts = SYMBOL.exec(bare)?.[1].split(/[.#:]/) ?? BRACKETED.exec(bare)?.[1].split(" ");
  return (parts ?? [bare]).every(isSpelledByHand);
}

function isSpelledByHand(name: string): boolean {
  if (name.length > LONGEST_NAME) return false;
  // Many services begin a token with underscores between lower-case words, and go on in capitals.
  const joints = /[A-Z]/.test(name) ? (name.match(INNER_UNDERSCORES)?.length ?? 0) : 0;
  if (joints > 1 && /[a-z]_/.test(name)) return false;
  const letters = joints > 0 ? name : name.replace(USUAL_NUMBER, "_");
  const words = letters.match(WORDS) ?? [];
  const isOdd = (word: string): boolean =>
    ODD_WORD.test(word) || (joints === 0 && ACRONYM.test(word));
  return (
    IDENTIFIER.test(letters) &&
    words.every((word) => word.length <= LONGEST_WORD && !CONSONANTS.test(word)) &&
    words.filter(isOdd).length <= MOST_ODD_WORDS
  );
}
