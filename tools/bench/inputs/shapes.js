// Inputs that are large in one way only. Each takes a size and a run, 0 or 1: the later run has
// the same shape with other weights or more objects, so that a comparison has something to find.
import { createRandom } from "../../random.js";
import { cpuProfile, plainFunctions } from "./timed.js";

const names = (count, nameOf) => Array.from({ length: count }, (_, i) => nameOf(i)).join(";");

function foldedOf(countOf, stackOf) {
  return function* (size, run) {
    const random = createRandom(run);
    for (let i = 0; i < countOf(size); i++) yield `${stackOf(i, size)} ${1 + random.below(99)}\n`;
  };
}

const OUTER_FRAMES = names(80, (i) => `fn${i}`);

/** A V8 CPU profile, since folded stacks would have to spell out every prefix. */
function* chain(size, run) {
  const random = createRandom(run);
  const nodes = Array.from({ length: size + 1 }, (_, depth) => ({
    id: depth + 1,
    callFrame: { functionName: depth ? `f${depth % 5}` : "(root)", url: "", lineNumber: 0 },
    children: depth < size ? [depth + 2] : [],
  }));
  const samples = nodes.slice(1).map(({ id }) => id);
  const timeDeltas = samples.map(() => 1 + random.below(99));
  const endTime = timeDeltas.reduce((sum, delta) => sum + delta);
  yield JSON.stringify({ nodes, startTime: 0, endTime, samples, timeDeltas });
}

/** Profiles, in pieces of text. */
export const STACK_SHAPES = {
  /** `size` stacks over a thousand functions. */
  wide: foldedOf(
    (size) => size,
    (i) => `main;a${i % 331};b${i % 337};c${i % 347}`,
  ),
  /** Four stacks of `size` frames, in which each function comes twice. */
  deep: foldedOf(
    () => 4,
    (i, size) => names(size, (depth) => `f${i}_${depth % (size >> 1)}`),
  ),
  /** A recursion of five functions, `size` frames deep, with a sample at every depth. */
  chain,
  /** `size` functions under one caller. */
  many: foldedOf(
    (size) => size,
    (i) => `main;f${i}x`,
  ),
  /** `size` stacks that share 80 outer frames, which an inverted tree repeats for each of them. */
  shared: foldedOf(
    (size) => size,
    (i) => `${OUTER_FRAMES};mid${Math.floor(i / 100)};leaf${i % 100}`,
  ),
};

/** Profiles with times and lines, in pieces of text. */
export const TIMED_SHAPES = {
  /** `size` samples in a small tree. */
  long: (size, seed) => cpuProfile(plainFunctions(100), 1000, size, { seed }),
  /** `size` functions, each called in one place. */
  many: (size, seed) => cpuProfile(plainFunctions(size), size, 2 * size, { seed }),
};

const address = (index) => `0x${(0x1000_0000 + index * 64).toString(16)}`;
const table = (fields) => ({ type: "table", ...fields });
const string = (data) => ({ type: "string", data });

/** `objectsOf(count, at)` yields the globals and then the rest; `at(i)` is the address of each. */
function heapOf(objectsOf) {
  return function* (size, run) {
    const at = (i) => address(i + 2);
    const entry = (index, object) =>
      `"${address(index)}":${JSON.stringify({ type: object.type, cat: 0, size: 64, ...object })},\n`;
    yield `{"objects":{\n${entry(0, { type: "thread", env: at(0) })}${entry(1, table())}`;
    let count = 2;
    for (const object of objectsOf(size + (run * size) / 10, at)) yield entry(count++, object);
    yield '"0":{"type":"userdata","cat":0,"size":0}\n},"roots":{\n';
    yield `"mainthread":"${address(0)}","registry":"${address(1)}"},"stats":{\n`;
    yield `"size":${count * 64},\n"categories":{\n"0":{"size":${count * 64}},\n"none":{}\n}\n}}\n`;
  };
}

/** Luau heap dumps, in pieces of text. */
export const HEAP_SHAPES = {
  /** One array of `size` tables. */
  wide: heapOf(function* (count, at) {
    yield table({ array: Array.from({ length: count }, (_, i) => at(i + 1)) });
    for (let i = 0; i < count; i++) yield table();
  }),
  /** A linked list of `size` tables. */
  deep: heapOf(function* (count, at) {
    yield table({ pairs: [at(1), at(2)] });
    yield string("next");
    for (let i = 1; i < count; i++) yield table({ pairs: [at(1), at(i + 2)] });
    yield table();
  }),
  /** `size` classes, each with one instance under a key of its own. */
  many: heapOf(function* (count, at) {
    const pairs = Array.from({ length: count }, (_, i) => [at(3 * i + 2), at(3 * i + 4)]);
    yield table({ pairs: pairs.flat() });
    yield string("__type");
    for (let i = 0; i < count; i++) {
      yield string(`Class${i}x`);
      yield table({ pairs: [at(1), at(3 * i + 2)] });
      yield { type: "userdata", tag: 1, metatable: at(3 * i + 3) };
    }
  }),
};
