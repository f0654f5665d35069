import { read, type ProfileEvent } from "@profpipe/core";
import { julia } from "@profpipe/importer-julia";
import { hideInternal } from "@profpipe/operators";
import { flat } from "@profpipe/reducer-flat";
import { foldedTree, foldRecursion } from "@profpipe/reducer-recursion";
import { tree } from "@profpipe/reducer-tree";
import { basename } from "node:path";
import { filter, from, identity, lastValueFrom, toArray } from "rxjs";
import { beforeAll, describe, expect, test } from "vitest";
import { corpus, corpusFiles, jsonOf } from "../support/paths.js";

const PROFILE = /\.(allocs|cpu)\.json(\.gz)?$/;

const keyOfAnswer = (f) => JSON.stringify([f.func, f.file, f.line, f.from_c, f.inlined]);
const keyOfPlace = (p) => JSON.stringify([p.name, p.file, p.line, p.internal, p.inlined]);

/** A tree as one line for each node, with siblings in an order that depends only on their keys. */
function linesOf(root, keyOf, figuresOf, keep: (node) => boolean = () => true) {
  const lines: string[] = [];
  const pending = [{ node: root, level: 0, name: "root" }];
  for (let item = pending.pop(); item; item = pending.pop()) {
    const { node, level, name } = item;
    lines.push(`${level} ${name} ${figuresOf(node, node === root)}`);
    const children = node.children.filter(keep).map((child) => ({ child, key: keyOf(child) }));
    children.sort((a, b) => (a.key < b.key ? -1 : 1));
    for (const { child, key } of children)
      pending.push({ node: child, level: level + 1, name: key });
  }
  return lines;
}

describe.each(corpusFiles("julia", PROFILE).map((path) => [basename(path), path]))(
  "%s",
  (_name, path) => {
    const expected = jsonOf(path.replace(PROFILE, ".expected.json"));
    const keyOf = (node) => keyOfAnswer(expected.frames[node.frame]);
    // The unflushed CPU answers have lost the first sample's self weight; see below.
    const sound = (answers) => answers.filter((answer) => answer.flushed !== false);
    const metricOf = ({ weight }) => ({ bytes: "bytes", allocs: "count" })[weight] ?? "samples";
    const titled = (answers) =>
      sound(answers).map((answer) => {
        const { weight = "samples", C, recur = "off", thread, task } = answer;
        return [[weight, `C=${C}`, recur, thread, task].filter(Boolean).join(" "), answer];
      });

    const reading = read(path, julia());
    let events: ProfileEvent[];
    beforeAll(async () => {
      events = await lastValueFrom(reading.pipe(toArray()));
    });
    const eventsOf = ({ thread, task }) =>
      from(events).pipe(
        filter(({ labels }) => (thread ?? labels.thread) === labels.thread),
        filter(({ labels }) => (task ?? labels.task) === labels.task),
      );
    const hidden = ({ C }) => (C ? identity : hideInternal());
    const optionsOf = (answer) => ({ by: "frame", metric: metricOf(answer), from: reading });

    test("has every record, and the sampling that the file states", () => {
      const { sample_rate, delay } = jsonOf(path);
      const [{ origin }] = reading.captures;
      expect(events).toHaveLength(expected.total_allocs ?? expected.total_samples);
      expect(origin.sampleRate).toBe(sample_rate);
      expect(origin.period?.value).toBe(delay && delay * 1e9);
    });

    test.each(titled(expected.flat))("flat: %s", async (_title, answer) => {
      const report = await lastValueFrom(
        eventsOf(answer).pipe(hidden(answer), flat(optionsOf(answer))),
      );
      const rows = report.rows.filter((row) => row.name !== "(none)");
      expect(report.total).toBe(answer.total);
      expect(rows.map((row) => [keyOfPlace(row), row.total, row.self]).sort()).toEqual(
        answer.rows.map((row) => [keyOf(row), row.count, row.overhead]).sort(),
      );
      const sleeping = eventsOf(answer).pipe(filter(({ labels }) => labels.state === "sleeping"));
      expect(await lastValueFrom(sleeping.pipe(toArray()))).toHaveLength(answer.sleeping ?? 0);
    });

    const plain = expected.tree.filter(({ recur }) => recur === "off");
    test.each(titled(plain))("tree: %s", async (_title, answer) => {
      const { root } = await lastValueFrom(
        eventsOf(answer).pipe(hidden(answer), tree(optionsOf(answer))),
      );
      expect(linesOf(root, keyOfPlace, (node) => [node.total, node.self])).toEqual(
        linesOf(answer.root, keyOf, (node) => [node.count, node.overhead]),
      );
    });

    const folded = titled(expected.tree.filter(({ recur }) => recur !== "off"));
    test.each(folded)("folded tree: %s", async (_title, answer) => {
      const options = { ...optionsOf(answer), mode: answer.recur, internal: answer.C };
      const { root } = await lastValueFrom(eventsOf(answer).pipe(foldedTree(options)));
      expect(linesOf(root, keyOfPlace, (n) => [n.total, n.self, n.flat, n.reentries])).toEqual(
        linesOf(answer.root, keyOf, (n, isRoot) => {
          return [n.count, n.overhead, isRoot ? n.count : n.flat_count, n.count_recur];
        }),
      );
    });

    test.each(folded)("the operator gives the flat counts: %s", async (_title, answer) => {
      const { root } = await lastValueFrom(
        eventsOf(answer).pipe(foldRecursion(answer.recur), hidden(answer), tree(optionsOf(answer))),
      );
      const figures = (n, isRoot) => [isRoot ? n.count : n.flat_count, n.overhead];
      // Julia keeps the nodes that were only passed through.
      expect(
        linesOf(
          root,
          keyOfPlace,
          (n) => [n.total, n.self],
          (n) => n.total > 0,
        ),
      ).toEqual(linesOf(answer.root, keyOf, figures, (n) => n.flat_count > 0));
    });
  },
);

describe("threads.cpu.json", () => {
  const expected = jsonOf(corpus("julia/threads.expected.json"));
  const samples = read(corpus("julia/threads.cpu.json.gz"), julia());
  const keyOf = (node) => keyOfAnswer(expected.frames[node.frame]);

  test.each([[["thread"]], [["task"]], [["thread", "task"]], [["task", "thread"]]])(
    "grouped by %j, each group is Julia's tree of it",
    async (labels) => {
      const { root } = await lastValueFrom(
        samples.pipe(hideInternal(), tree({ by: [...labels, "frame"] })),
      );
      const answers = expected.tree.filter(
        (answer) =>
          answer.flushed &&
          ["thread", "task"].every((key) => labels.includes(key) === (answer[key] !== null)),
      );
      const groups = labels.reduce((nodes) => nodes.flatMap((node) => node.children), [root]);
      expect(groups).toHaveLength(answers.length);
      for (const answer of answers) {
        const group = labels.reduce(
          (node, key) => node.children.find((child) => child.labels[key] === answer[key]),
          root,
        );
        expect(linesOf(group, keyOfPlace, (node) => [node.total, node.self])).toEqual(
          linesOf(answer.root, keyOf, (node) => [node.count, node.overhead]),
        );
      }
    },
  );

  test("unlike Julia, we keep the self weight of the first sample", async () => {
    const julias = expected.flat.find((a) => !a.flushed && a.C && a.thread === null && !a.task);
    const { rows } = await lastValueFrom(samples.pipe(flat({ by: "frame" })));
    expect(julias.rows.reduce((sum, row) => sum + row.overhead, 0)).toBe(julias.total - 1);
    expect(rows.reduce((sum, row) => sum + row.self, 0)).toBe(julias.total);
  });
});

test("with every frame shown and folded, the recursion depth is the CPU tree's max_recur", async () => {
  const { frames, tree: trees } = jsonOf(corpus("julia/hand_cpu.expected.json"));
  const answer = trees.find(({ flushed, C, recur }) => flushed && C && recur === "flatc");
  const { root } = await lastValueFrom(
    read(corpus("julia/hand_cpu.cpu.json"), julia()).pipe(
      foldedTree({ mode: "flatc", internal: true, by: "frame" }),
    ),
  );
  expect(linesOf(root, keyOfPlace, (node) => node.recursionDepth)).toEqual(
    linesOf(
      answer.root,
      (node) => keyOfAnswer(frames[node.frame]),
      (node) => node.max_recur,
    ),
  );
});

test("a collector's thread is collecting only while it marks", async () => {
  const file = corpus("julia/threads.cpu.json.gz");
  const isWaiting = ({ stacktrace }) =>
    ["jl_parallel_gc_threadfun", "uv_cond_wait"].every((name) =>
      stacktrace.some(({ func }) => func === name),
    );
  const { rows } = await lastValueFrom(read(file, julia()).pipe(flat({ by: ["state", "cost"] })));
  expect(rows.find(({ labels }) => labels.cost === "waiting collector thread")).toMatchObject({
    self: jsonOf(file).samples.filter(isWaiting).length,
    labels: { state: "idle" },
  });
});
