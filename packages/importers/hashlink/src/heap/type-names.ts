import { type HlType, Kind, KIND_NAMES } from "./types.js";

/** Anonymous types that nest can spell out to any length. */
const LONGEST_NAME = 1000;

/** Text, a type to spell, or the end of one. */
type Piece = string | HlType | { readonly leave: HlType };

/** Spells a type as HashLink does, so that a heap and a `track.dump` use the same names. */
export function typeName(type: HlType, types: readonly HlType[]): string {
  const pending: Piece[] = [type];
  const enclosing = new Set<HlType>();
  let name = "";
  for (let piece = pending.pop(); piece !== undefined; piece = pending.pop()) {
    if (name.length > LONGEST_NAME) return `${name.slice(0, LONGEST_NAME)}…`;
    if (typeof piece === "string") name += piece;
    else if ("leave" in piece) enclosing.delete(piece.leave);
    else if (enclosing.has(piece)) name += "<...>";
    else {
      enclosing.add(piece);
      pending.push({ leave: piece });
      for (const inner of piecesOf(piece, types).reverse()) pending.push(inner);
    }
  }
  return name;
}

function piecesOf({ kind, name = "", members }: HlType, types: readonly HlType[]): Piece[] {
  const list = (count: number): Piece[] =>
    members
      .slice(0, Math.min(count, LONGEST_NAME))
      .flatMap((member, i) => [
        (i > 0 ? "," : "") + (kind === Kind.virtual ? `${member.name}:` : ""),
        types[member.type],
      ]);
  switch (kind) {
    case Kind.function:
    case Kind.method:
      return [
        "(",
        types[members[members.length - 1].type],
        " (",
        ...list(members.length - 1),
        "))",
      ];
    case Kind.virtual:
    case Kind.ref:
    case Kind.null:
    case Kind.packed:
      return [`${KIND_NAMES[kind]}<`, ...list(members.length), ">"];
    case Kind.object:
    case Kind.abstract:
      return [name];
    case Kind.struct:
      return [`@${name}`];
    case Kind.enum:
      return [`enum<${name}>`];
    default:
      return [KIND_NAMES[kind]];
  }
}
