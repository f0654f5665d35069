import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { profpipe } from "../support/cli.js";

/** What every command and exporter makes of two dumps, by command. Each has to succeed. */
export function everyOutput(folder: string, [before, after]: string[], flags: string[] = []) {
  const outputs: Record<string, string> = {};
  function run(...args: string[]) {
    const { status, stdout, stderr } = profpipe([...args, ...flags]);
    if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}: ${stderr}`);
    outputs[args.join(" ")] = stdout + stderr;
    return stdout;
  }

  const all = ["--limit", "1000000"];
  const { rows } = JSON.parse(run("retained", after, "--json"));
  const string = rows.find(({ name }) => /string/i.test(name));
  for (const args of [
    ["info", after],
    ["top", after, "--by", "function", ...all],
    ["tree", after, "--min", "0"],
    ["retained", after, "--internal", ...all],
    ["retained", after, "--by", "class", ...all],
    ["why", after, string.name, ...all],
    ["why", after, string.id],
    ["leaks", before, after, "--internal", "--min", "0", ...all],
    ["diff", before, after, ...all],
  ]) {
    run(...args);
    run(...args, "--json");
  }
  for (const [name, ...args] of [
    ["heap.pb.gz", "convert", after],
    ["heap.speedscope.json", "convert", after],
    ["heap.folded", "convert", after],
    ["heap.html", "convert", after],
    ["diff.html", "diff", before, after],
  ]) {
    run(...args, "-o", join(folder, name));
    const bytes = readFileSync(join(folder, name));
    outputs[name] = String(name.endsWith(".gz") ? gunzipSync(bytes) : bytes);
  }
  return outputs;
}

/** The names of the outputs that have some text. */
export const containing = (outputs: Record<string, string>, text: string) =>
  Object.keys(outputs).filter((name) => outputs[name].includes(text));
