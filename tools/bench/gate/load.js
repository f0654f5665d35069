// Keeps a core busy in bursts of up to two seconds, as other jobs on a shared machine do.
import { setTimeout } from "node:timers/promises";
import { createRandom } from "../../random.js";

const random = createRandom(Number(process.argv[2]));
for (;;) {
  for (const end = Date.now() + random.below(2000); Date.now() < end;);
  await setTimeout(random.below(2000));
}
