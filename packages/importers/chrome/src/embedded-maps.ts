import { type Input, type Runtime, scriptPath } from "@profpipe/core";
import { redactFile } from "@profpipe/core/internal";
import { fieldsOf } from "./shapes.js";

type EmbeddedMap = NonNullable<ReturnType<NonNullable<Runtime["sourceMapOf"]>>>;

/** The source maps that DevTools saves in a trace. */
export class EmbeddedMaps {
  readonly #byScript = new Map<string, EmbeddedMap>();

  get runtime(): Runtime | undefined {
    const maps = this.#byScript;
    return maps.size > 0 ? { sourceMapOf: (file) => maps.get(file) } : undefined;
  }

  /** Reads the trace's `metadata`. */
  async read(json: ReturnType<Input["json"]>): Promise<void> {
    if ((await json.peek()) !== "object") return;
    await json.members(async (key) => {
      if (key !== "sourceMaps" || (await json.peek()) !== "array") return;
      await json.values((entry) => this.#add(entry));
    });
  }

  #add(entry: unknown): void {
    const { url, sourceMapUrl, sourceMap: map } = fieldsOf(entry);
    if (typeof url !== "string" || !map) return;
    const hasOwnUrl = typeof sourceMapUrl === "string" && !sourceMapUrl.startsWith("data:");
    const file = scriptPath(url);
    const found = { map, url: hasOwnUrl ? scriptPath(sourceMapUrl) : file };
    // A frame has the private parts of its URL only if the user asks for them.
    this.#byScript.set(file, found).set(redactFile(file), found);
  }
}
