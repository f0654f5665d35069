import { readFileSync } from "node:fs";
import { read } from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { formats, identify } from "./index.js";

test.each(["folded/fixtures/render.folded", "luau/fixtures/tiny.json"])(
  "%s in UTF-16 without a byte-order mark is refused as that",
  async (name) => {
    const text = readFileSync(new URL(`../../importers/${name}`, import.meta.url), "utf8");
    for (const bytes of [Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()]) {
      await expect(lastValueFrom(read(bytes, formats(), { identify }))).rejects.toMatchObject({
        code: "unknown-format",
        reason: expect.stringContaining("UTF-16 without a byte-order mark"),
      });
    }
  },
);
