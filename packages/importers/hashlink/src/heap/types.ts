/** HashLink's kinds of type, by their number in bytecode and dumps. */
export const Kind = {
  void: 0,
  i8: 1,
  i16: 2,
  i32: 3,
  i64: 4,
  f32: 5,
  f64: 6,
  bool: 7,
  bytes: 8,
  dynamic: 9,
  function: 10,
  object: 11,
  array: 12,
  type: 13,
  ref: 14,
  virtual: 15,
  dynobj: 16,
  abstract: 17,
  enum: 18,
  null: 19,
  method: 20,
  struct: 21,
  packed: 22,
  guid: 23,
} as const;

export const KIND_NAMES: readonly string[] = Object.keys(Kind);

/** A field, an argument or a type parameter. `type` is an index into the program's types. */
export interface Member {
  readonly name: string;
  readonly type: number;
}

export interface Constructor {
  readonly name: string;
  readonly members: readonly Member[];
}

export interface HlType {
  readonly kind: number;
  /** Of a class, struct, enum or abstract. */
  readonly name?: string;
  /** Own fields; a function's arguments and then its result; or the one type that is wrapped. */
  readonly members: readonly Member[];
  /** The base class, if there is one. */
  readonly base?: number;
  readonly constructors?: readonly Constructor[];
}

export function isPointer({ kind }: HlType): boolean {
  return kind >= Kind.bytes && kind !== Kind.packed && kind !== Kind.guid;
}
