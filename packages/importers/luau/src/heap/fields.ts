/**
 * The fields of an object. Those from `data` on are kept as entries, and are numbered in the order
 * in which Luau writes them, so that a dump straight from the VM needs no sorting.
 */
export const Field = {
  type: 0,
  cat: 1,
  size: 2,
  tag: 3,
  open: 4,
  data: 5,
  env: 6,
  name: 7,
  source: 8,
  line: 9,
  proto: 10,
  upvalues: 11,
  stack: 12,
  stacknames: 13,
  constants: 14,
  protos: 15,
  object: 16,
  super: 17,
  membernames: 18,
  staticmembers: 19,
  instancemetatable: 20,
  memberstooffset: 21,
  /** What release 0.721 called `class`. */
  classobj: 22,
  class: 23,
  members: 24,
  pairs: 25,
  array: 26,
  metatable: 27,
} as const;
export type Field = (typeof Field)[keyof typeof Field];

/** The types of object that we know. A dump may add others. */
export const Type = {
  string: 0,
  table: 1,
  function: 2,
  userdata: 3,
  thread: 4,
  buffer: 5,
  proto: 6,
  upvalue: 7,
  vector: 8,
  class: 9,
  object: 10,
  classobject: 11,
  classinstance: 12,
} as const;

const NO_REFERENCES = maskOf("data", "name", "source", "line", "stacknames");
const LISTS = maskOf(
  "pairs",
  "array",
  "upvalues",
  "stack",
  "stacknames",
  "constants",
  "protos",
  "membernames",
  "staticmembers",
  "members",
);

/** One bit for each field. */
function maskOf(...names: (keyof typeof Field)[]): number {
  return names.reduce((mask, name) => mask | (1 << Field[name]), 0);
}

/** False for the entries that hold text or a number. */
export function isReference(field: number): boolean {
  return (NO_REFERENCES & (1 << field)) === 0;
}

export function isList(field: number): boolean {
  return (LISTS & (1 << field)) !== 0;
}
