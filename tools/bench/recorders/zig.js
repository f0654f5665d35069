import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { zigAllocator } from "@profpipe/importer-zig";

export const cases = [
  {
    name: "record-zig",
    /** Formats Zig's standard library in a ReleaseSafe build. The time includes reading debug info. */
    prepare(_flags, folder) {
      const zig = (...args) => execFileSync("zig", args, { cwd: folder, encoding: "utf8" });
      copyFileSync(zigAllocator, join(folder, "profpipe.zig"));
      copyFileSync(new URL("parse.zig", import.meta.url), join(folder, "parse.zig"));
      zig("build-exe", "-OReleaseSafe", "parse.zig");
      const library = JSON.parse(/\.std_dir = (".*")/.exec(zig("env"))[1]);
      const plain = [resolve(folder, "parse"), resolve(folder, library)];
      return { plain, recorded: [...plain, resolve(folder, "parse.proflog")] };
    },
  },
];
