import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { metrics, write } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { samples } from "@profpipe/testing";

/**
 * Small captures whose figures can be checked by eye. In bytes, `game.pb.gz` is drawn as:
 *
 *     all ................................................ 100
 *     main ............................................... 100
 *     update ..................... 60 | render ............ 40
 *     physics ....... 50 | think . 10 | physics 15 |
 */
export async function writeCaptures(folder: string) {
  const game = samples(
    `main@game.lua:2;update@game.lua:5;physics@world.lua:3 45 1 0
     main@game.lua:2;update@game.lua:5;physics@world.lua:2 5 0 0
     main@game.lua:2;update@game.lua:6;think@ai.lua:1 10 5 0
     main@game.lua:3;render@game.lua:9 25 3 0
     main@game.lua:3;render@game.lua:8;physics@world.lua:3 15 1 0`,
    { metrics: [metrics.bytes, metrics.count, metrics.samples] },
  );
  await write(game, pprof(), join(folder, "game.pb.gz"));
  writeFileSync(
    join(folder, "world.lua"),
    'function physics()\n  local s = "</script><img src=x onerror=alert(1)>"\n  return table.create(45)\nend\n',
  );

  const many = Array.from({ length: 300 }, (_, i) => `main;f${i}x ${1000 - i}\n`);
  writeFileSync(join(folder, "many.folded"), many.join(""));

  // `slower` doubles, `faster` halves, and `jittery` varies by more than it changes.
  const runs = {
    old: [3000, 3600, 2400, 3300, 2700].map((jittery, i) => [2000 + i, jittery, 2000 - i]),
    new: [3700, 2500, 3100, 2800, 3400].map((jittery, i) => [4000 + i, jittery, 1000 - i]),
  };
  for (const [side, repeats] of Object.entries(runs)) {
    mkdirSync(join(folder, side));
    repeats.forEach((weights, run) => {
      const lines = ["slower", "jittery", "faster"].map((name, i) => `main;${name} ${weights[i]}`);
      writeFileSync(join(folder, side, `${run}.folded`), `${lines.join("\n")}\n`);
    });
  }
}

/**
 * Stacks that do not fit into an offline page, as `large/old/N.folded` and `large/new/N.folded`. Long
 * names do that with few stacks. `shared0` to `shared6` are called from calls of every size.
 */
export function writeLargeRuns(folder: string, runs = 3) {
  const long = (i: number) => `f${i}_${"x".repeat(1800)}`;
  for (const [side, scale] of Object.entries({ old: 2, new: 3 })) {
    mkdirSync(join(folder, "large", side), { recursive: true });
    for (let run = 0; run < runs; run++) {
      const lines = Array.from({ length: 3200 }, (_, i) => {
        const weight =
          (i % 5 === 0 ? scale : 2) * Math.ceil(4000 / (i + 1)) + ((i * 7 + run * 3) % 4);
        const callers = `main;module${i % 9};${i % 3 === 0 ? "walk;walk;" : ""}`;
        return `${callers}${long(i)};shared${i % 7} ${weight}\n${callers}shared${i % 4} 1\n`;
      });
      writeFileSync(join(folder, "large", side, `${run}.folded`), lines.join(""));
    }
  }
}

/** Heap dumps of a program whose `Guest`s are held by an array, by a listener each, and by 25 like sets. */
export function writeLeakingHeaps(folder: string) {
  const program = `
    const clock = new (require("node:events"))().setMaxListeners(0);
    const visits = [];
    const rooms = Array.from({ length: 25 }, () => ({ members: new Set() }));
    class Guest {
      bag = new Array(500).fill(0);
      constructor() {
        const onTick = () => this.bag.fill(0);
        clock.on("tick", onTick);
        visits.push(this);
        for (const room of rooms) room.members.add(this);
      }
    }
    globalThis.world = { clock, visits, rooms };
    for (const round of [1, 2]) {
      for (let i = 0; i < 150; i++) new Guest();
      require("node:v8").writeHeapSnapshot(round + ".heapsnapshot");
    }`;
  writeFileSync(join(folder, "guests.cjs"), program);
  execFileSync(process.execPath, ["guests.cjs"], { cwd: folder });
  return ["1.heapsnapshot", "2.heapsnapshot"];
}
