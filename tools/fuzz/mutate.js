const TOKENS = [
  ...["", "0", "-1", "-0", "1.5", "1e999", "2147483647", "4294967296", "18446744073709551615"],
  ...["9".repeat(400), "null", "true", '""', '"__proto__"', "constructor", "[]", "{}", "[[[["],
  ...['"', "\\", ",", ";", ":", " ", "\t", "\n", "\r", "\0", "(", ")", "]", "}", "\u{1F600}"],
].map((token) => Buffer.from(token));

const WORDS = [0, 1, 0x7f, 0xffff, 0x3fffffff, 0x7fffffff, 0x80000000, 0xffffffff];

const splice = (bytes, at, length, insert = Buffer.alloc(0)) =>
  Buffer.concat([bytes.subarray(0, at), insert, bytes.subarray(at + length)]);

/** The first match of `pattern` a little after `at`, as a start and a length. */
function near(bytes, at, pattern) {
  const match = pattern.exec(bytes.toString("latin1", at, at + 400));
  return match ? [at + match.index, match[0].length] : [at, 0];
}

const VALUE = /(?<=[:,[])\s*(-?[\d.]+|"[^"]*"|\[[^[\]]*\]|\{[^{}]*\})/;
const LINE = /(?<=\n).*\n/;

// Changing whole tokens, values and lines keeps the syntax valid, and so reaches the code behind it.
const MUTATIONS = [
  (bytes, at, random) => splice(bytes, at, 1, Buffer.of(bytes[at] ^ (1 << random.below(8)))),
  (bytes, at, random) => splice(bytes, at, 1, Buffer.of(random.below(256))),
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at, random) => splice(bytes, at, 1 + random.below(64)),
  (bytes, at, random) => splice(bytes, at, 0, random.pick(TOKENS)),
  (bytes, at, random) =>
    splice(bytes, at & ~3, 4, Buffer.from(Uint32Array.of(random.pick(WORDS)).buffer)),
  (bytes, at, random) =>
    splice(bytes, ...near(bytes, at, /\d+/), Buffer.from(`${random.below(50)}`)),
  (bytes, at, random) => splice(bytes, ...near(bytes, at, /\w+/), random.pick(TOKENS)),
  (bytes, at, random) => splice(bytes, ...near(bytes, at, VALUE), random.pick(TOKENS)),
  (bytes, at) => splice(bytes, ...near(bytes, at, LINE)),
  (bytes, at) => splice(bytes, ...near(bytes, at, /"\w+":[^,{}[\]]*,/)),
  (bytes, at, random) => {
    const pattern = random.pick([VALUE, LINE]);
    const [from, length] = near(bytes, random.below(bytes.length), pattern);
    return splice(bytes, ...near(bytes, at, pattern), bytes.subarray(from, from + length));
  },
];

/** So long that work which grows with the square of a line, or recursion, shows as a find. */
const LONG_RUN = 300_000;
const SHARE_OF_LONG_RUNS = 0.01;

function repeat(bytes, at, random) {
  const piece = random.pick([bytes.subarray(at, at + 1 + random.below(12)), random.pick(TOKENS)]);
  return piece.length === 0 ? bytes : splice(bytes, at, 0, Buffer.alloc(LONG_RUN, piece));
}

/** `original` with one to four random faults. */
export function mutate(original, random) {
  let bytes = original;
  for (let count = 1 + random.below(4); count > 0 && bytes.length > 0; count--) {
    // Headers and trailers are short, but they decide how the rest is read.
    const edge = random.below(Math.min(bytes.length, 1000));
    const at = random.pick([
      edge,
      bytes.length - 1 - edge,
      random.below(bytes.length),
      random.below(bytes.length),
    ]);
    const mutation = random.next() < SHARE_OF_LONG_RUNS ? repeat : random.pick(MUTATIONS);
    bytes = mutation(bytes, at, random);
  }
  return bytes;
}
