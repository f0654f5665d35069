// A profpipe log with frees.
import { createRandom } from "../../random.js";

const [STACKS, BATCH] = [2000, 10_000];

/** Memory climbs for two thirds of the events, with a new high at many of them, and then falls. */
export function* exactLog(events) {
  const random = createRandom(11);
  yield "profpipe-log 2 exact\n";
  for (let id = 1; id <= STACKS; id++)
    yield `f ${id} ${id} 0 "f${id}" "app.zig"\nn ${id - 1 - random.below((id + 1) >> 1)} ${id}\n`;
  const live = [];
  function line(at) {
    if (live.length > 0 && random.next() > (at < (events * 2) / 3 ? 0.55 : 0.42))
      return `d ${live.pop()}\n`;
    live.push(`${1 + random.below(STACKS)} 0 ${8 + random.below(500)} 1`);
    return `a ${live.at(-1)}\n`;
  }
  for (let at = 0; at < events; at += BATCH)
    yield Array.from({ length: Math.min(BATCH, events - at) }, () => line(at)).join("");
  yield `end ${2 + 2 * STACKS + events}\n`;
}
