import { type Head, type HeapObject, type Importer, metrics } from "@profpipe/core";
import { buildHeap } from "./build.js";
import { addCounters } from "./counters.js";
import { Dump } from "./dump.js";
import { parseDump } from "./parse.js";
import { includeLine } from "../header.js";
import { runtime } from "../runtime.js";

/**
 * Reads the heap dumps of `lua_memorydump` and `luaC_dump`, of any release, including those that
 * are not valid JSON. Objects have the labels `category` and, for userdata with a metatable,
 * `userdata`.
 */
export function luauHeap(): Importer<HeapObject> {
  return {
    apiVersion: 1,
    name: "luau-heap",
    runtime,
    cacheable: import.meta.url,
    description: "Luau heap dump (JSON from lua_memorydump or luaC_dump)",
    howToCapture: [
      "In the host, use profpipe.h, which has no dependencies and may be copied into your project:",
      `  ${includeLine()}`,
      '  profpipe::dumpHeap(L, "heap.json");',
      "From C, call lua_gc(L, LUA_GCCOLLECT, 0) and then lua_memorydump(L, file, categoryName).",
    ].join("\n"),
    whyEmpty: "Even a new Luau state has objects, so this file was not written by lua_memorydump.",
    detect,
    async read(input, out) {
      const dump = new Dump();
      await parseDump(input, out, dump).catch((error: unknown) => out.recover(error));
      const repeated = dump.addresses.index(dump.count);
      if (repeated >= 0)
        input.fail(`the address ${dump.addresses.spell(repeated)} is listed twice`);

      const capture = out.begin({
        metrics: [metrics.bytes, metrics.count],
        hasStacks: false,
        breakdowns: ["userdata", "category"],
      });
      addCounters(dump, capture, out);
      await capture.heap(buildHeap(dump, out));
    },
  };
}

const FIRST_SECTION = /^[ \t]*\{\s*"(?:objects|roots|stats|profpipe)"\s*:\s*\{/m;
const FIRST_OBJECT = /"objects"\s*:\s*\{\s*"(?:0x)?[\da-fA-F]{1,16}"\s*:\s*\{\s*"\w+"/;
const LUAU_MEMBER = /"(?:cat"\s*:\s*\d|mainthread"\s*:)/;

function detect({ text }: Head): boolean | "maybe" {
  if (!FIRST_SECTION.test(text)) return false;
  if (LUAU_MEMBER.test(text)) return true;
  // Cut short within its first object, or rewritten so that a long list comes first.
  return FIRST_OBJECT.test(text) || /^\{"objects":\{(?:\r?\n|$)/.test(text) ? "maybe" : false;
}
