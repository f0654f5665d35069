import type { Head, Importer, Sample } from "@profpipe/core";
import { emitFile } from "./emit.js";
import { readFile } from "./read-file.js";

/**
 * Reads speedscope files, sampled or evented. The profiles of a file are added up, each under its
 * name as the label `thread`; profiles in different units become different metrics.
 *
 * @example
 * ```ts
 * read("cpu.speedscope.json", speedscopeImporter()).pipe(flat({ by: "thread" }));
 * ```
 */
export function speedscopeImporter(): Importer<Sample> {
  return {
    apiVersion: 1,
    name: "speedscope",
    description: "A speedscope file, sampled or evented",
    howToCapture:
      "py-spy record --format speedscope, rbspy record --format speedscope, " +
      "dotnet-trace convert --format speedscope, or Export in speedscope itself.",
    whyEmpty: "The program was probably idle, or ended before the first sample.",
    detect,
    async read(input, out) {
      await emitFile(await readFile(input, out), input, out);
    },
  };
}

const SCHEMA =
  /"\$schema"\s*:\s*"https:\\?\/\\?\/www\.speedscope\.app\\?\/file-format-schema\.json"/;
const FRAMES = /"shared"\s*:\s*\{\s*"frames"\s*:\s*\[/;
const PROFILES = /"profiles"\s*:\s*\[\s*\{/;
const PROFILE_MEMBER = /"type"\s*:\s*"(?:sampled|evented|O)"|"(?:start|end)Value"\s*:/;

/** Not every writer gives the schema, or gives it first. */
function detect({ text }: Head): boolean | "maybe" {
  if (!/^[ \t]*\{/m.test(text)) return false;
  if (SCHEMA.test(text) || (PROFILES.test(text) && PROFILE_MEMBER.test(text))) return true;
  return FRAMES.test(text) && "maybe";
}
