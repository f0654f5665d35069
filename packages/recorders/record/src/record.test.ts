import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { v8CpuProfile } from "@profpipe/importer-v8";
import { lastValueFrom, toArray } from "rxjs";
import { afterAll, expect, it, vi } from "vitest";
import { attach, record } from "./index.js";

const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

it("ends a busy program on abort, with all that it did until then", async () => {
  const [output, ready] = [join(folder, "busy.cpuprofile"), join(folder, "ready")];
  const program = `
    (function planted() { for (const start = Date.now(); Date.now() - start < 300; ); })();
    require("node:fs").writeFileSync(process.argv[1], "");
    for (;;);`;
  const abort = new AbortController();
  const listeners = process.listenerCount("SIGINT");
  const run = record([process.execPath, "-e", program, ready], { output, signal: abort.signal });
  await vi.waitUntil(() => existsSync(ready), 60_000);
  expect(process.listenerCount("SIGINT")).toBe(listeners);
  abort.abort();
  expect(await run).toEqual({ ending: "SIGTERM", output, dumps: [], warnings: [] });
  const samples = await lastValueFrom(read(output, [v8CpuProfile()]).pipe(toArray()));
  expect(samples.map(({ stack }) => stack.frame.func.name)).toContain("planted");
});

it("names options in its errors, and runs nothing", async () => {
  const onStart = vi.fn();
  await expect(record(["node"], { sampleRate: 0.5, onStart })).rejects.toThrow("Use `sampleBytes`");
  await expect(record(["node"], { frequency: NaN, onStart })).rejects.toThrow(
    "`frequency` must be",
  );
  await expect(record([], { onStart })).rejects.toThrow("no command");
  await expect(attach(0, { onStart })).rejects.toThrow("not the id of a process");
  expect(onStart).not.toHaveBeenCalled();
});
