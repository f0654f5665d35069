// Runs only when profpipe has died in the middle of a recording, and cleans up in its place.
import { rmSync } from "node:fs";
import { Descendants, signal } from "./descendants.js";

const [scratch, drafts, program] = process.argv.slice(2);

async function cleanUp(): Promise<void> {
  const pid = Number(program);
  if (process.platform !== "linux" && pid > 0) signal(pid, "SIGTERM");
  if (program !== "none") await new Descendants(scratch, pid).end();
  for (const folder of [scratch, drafts]) rmSync(folder, { recursive: true, force: true });
}

cleanUp().catch(() => {});
