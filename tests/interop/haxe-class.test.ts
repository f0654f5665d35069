// HashLink itself is not at hand, so the class is compiled and not run.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { hashlinkClass } from "@profpipe/importer-hashlink";
import { expect, it } from "vitest";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const scratch = scratchFolder();
const folders = [dirname(fileURLToPath(hashlinkClass)), join(import.meta.dirname, "fixtures/haxe")];

/** The compiled program, as one character for each byte. */
function compile(target: string, ...flags: string[]) {
  const output = join(scratch, `game.${target}`);
  const args = [...folders.flatMap((each) => ["-cp", each]), "--main", "Game", ...flags];
  const haxe = spawnSync(tool("haxe"), [...args, `--${target}`, output], { encoding: "utf8" });
  expect([haxe.stderr, haxe.status]).toEqual(["", 0]);
  return readFileSync(output, "latin1");
}

it.each([[""], ["-D hl-ver=1.12.0"], ["-dce full"]])("compiles for HashLink with '%s'", (flags) => {
  const bytecode = compile("hl", ...flags.split(" ").filter(Boolean));
  // The VM's own functions, which bytecode imports by name.
  for (const name of ["sys_profile_event", "track_set_bits", "track_entry", "gc_dump_memory"])
    expect(bytecode).toContain(`${name}\0`);
});

it("compiles to nothing on another target", () => {
  const script = compile("js");
  expect(script).toContain("Game.main()");
  expect(script).not.toMatch(/Profpipe|physics|\.dump/);
});
