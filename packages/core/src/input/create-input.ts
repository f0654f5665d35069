import { type Position, ProfpipeError, TRUNCATED_HINT } from "../errors.js";
import { limitError, type Limits } from "../limits.js";
import type { Output } from "../plugins/output.js";
import { WindowBinaryReader } from "./binary.js";
import type { Input } from "./input.js";
import { WindowJsonReader } from "./json.js";
import { LineReader } from "./lines.js";
import { ByteWindow, type NextChunk } from "./window.js";

/** An {@link Input}, and where its reader has got to. */
export interface TrackedInput extends Input {
  position(): Position;
  wasRead(): boolean;
}

export function createInput(
  { name, file }: Pick<Input, "name" | "file">,
  next: NextChunk,
  limits: Limits,
  warn: Output["warn"],
): TrackedInput {
  let locate: (() => Position) | undefined;

  function begin(position: () => Position): void {
    if (locate) throw new Error("an input can be read only once, and in one way");
    locate = position;
  }

  const input: TrackedInput = {
    name,
    file,
    limits,
    wasRead: () => locate !== undefined,
    position: () => locate?.() ?? { offset: 0 },
    async *chunks() {
      let offset = 0;
      begin(() => ({ offset }));
      for (let chunk = await next(); chunk; chunk = await next()) {
        yield chunk;
        offset += chunk.length;
      }
    },
    lines(visit) {
      const reader = new LineReader(new ByteWindow(next, input), input, warn);
      begin(() => ({ line: reader.line }));
      return reader.read(visit);
    },
    json({ firstKeys } = {}) {
      const reader = new WindowJsonReader(new ByteWindow(next, input), input, warn, firstKeys);
      begin(() => ({ offset: reader.valueOffset }));
      return reader;
    },
    binary() {
      const reader = new WindowBinaryReader(new ByteWindow(next, input), input);
      begin(() => ({ offset: reader.offset }));
      return reader;
    },
    fail(reason, { position = input.position(), hint } = {}) {
      throw new ProfpipeError("malformed", reason, { source: name, position, hint });
    },
    truncated(reason, { position = input.position(), hint = TRUNCATED_HINT } = {}) {
      throw new ProfpipeError("truncated", reason, { source: name, position, hint });
    },
    checkLimit(limit, value, position) {
      if (value <= limits[limit]) return;
      throw limitError(limit, limits, { source: name, position: position ?? input.position() });
    },
  };
  return input;
}
