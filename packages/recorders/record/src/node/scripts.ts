import { scriptPath } from "@profpipe/core";
import type { EsModule } from "./module-loads.js";
import type { Session } from "./session.js";

interface ParsedScript {
  readonly scriptId: string;
  readonly url: string;
  readonly startColumn: number;
  readonly sourceMapURL?: string;
  readonly isModule?: boolean;
  readonly length?: number;
}

/**
 * Only the thread has the text and the map of a script that tsx or vitest compiled in memory. The
 * result is its ES modules, oldest first.
 */
export async function fetchCompiledScripts(
  session: Session,
  files: Pick<ReadonlySet<string>, "has">,
  into: Map<string, string>,
  fileOf: (url: string) => string,
): Promise<EsModule[]> {
  const [parsed, modules]: ParsedScript[][] = [[], []];
  function onScript(script: ParsedScript): void {
    if (script.isModule && !script.url.startsWith("node:")) modules.push(script);
    if (script.sourceMapURL?.startsWith("data:") && files.has(fileOf(script.url)))
      parsed.push(script);
  }
  session.on("Debugger.scriptParsed", onScript);
  try {
    // Enabling the debugger lists the scripts.
    const enabled = session.post("Debugger.enable");
    session.tell("Debugger.setSkipAllPauses", { skip: true });
    await enabled;
    const fetches = parsed.map(async ({ scriptId, url, startColumn, sourceMapURL }) => {
      const { scriptSource } = await session.post<{ scriptSource: string }>(
        "Debugger.getScriptSource",
        { scriptId },
      );
      // A negative start makes up for a wrapper, which may also follow the script's own comment.
      const text = scriptSource.slice(Math.max(0, -startColumn));
      into.set(fileOf(url), `${text}\n//# sourceMappingURL=${sourceMapURL}`);
    });
    await Promise.all(fetches);
  } catch {
    // The thread has ended. A script that then has no map is reported when it is mapped.
  } finally {
    session.off("Debugger.scriptParsed", onScript);
    session.tell("Debugger.disable");
  }
  return modules
    .sort((a, b) => Number(a.scriptId) - Number(b.scriptId))
    .map(({ url, length = 0 }) => ({ url: scriptPath(url), length }));
}
