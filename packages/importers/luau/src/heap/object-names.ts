import type { Dump } from "./dump.js";
import { Field, Type } from "./fields.js";

/** What a program's author would call an object: `think (npc.luau:62)`, or a class's name. */
export function nameOf(dump: Dump, object: number): string | undefined {
  const name = dump.text(dump.entryOf(object, Field.name));
  switch (dump.types[object]) {
    case Type.function: {
      const proto = dump.target(dump.entryOf(object, Field.proto));
      return proto < 0 ? name : located(dump, name ?? "function", proto);
    }
    case Type.thread:
      return located(dump, "coroutine", object);
    case Type.proto:
      return located(dump, "proto", object);
    default:
      return name;
  }
}

function located(dump: Dump, name: string, object: number): string {
  const source = dump.text(dump.entryOf(object, Field.source));
  if (source === undefined) return name;
  const line = dump.entryOf(object, Field.line);
  return `${name} (${chunkName(source)}${line < 0 ? "" : `:${dump.entries.low(line)}`})`;
}

/** As in Luau's own messages and profiles. Without `@` or `=`, the name is the chunk's whole text. */
function chunkName(source: string): string {
  if (source.startsWith("@") || source.startsWith("=")) return source.slice(1);
  return `[string "${source.length > 40 ? `${source.slice(0, 40)}...` : source}"]`;
}
