// What a summary concludes from a capture's waits.
import {
  formatLocation,
  formatName,
  formatValue,
  type Frame,
  framesOf,
  NONE,
  type Place,
  placeOf,
  type Spell,
  type Stacks,
  type Table,
} from "@profpipe/core";
import {
  BLOCKED_LOOP,
  cached,
  CONNECTION_QUEUE,
  IN_SERIES,
  POOL_QUEUE,
  SIDE_BY_SIDE,
  waitMetrics,
} from "@profpipe/core/internal";
import { isOwnCode } from "@profpipe/operators";

/** The labels that {@link concludeWaits} needs. */
export const WAIT_LABELS: readonly string[] = ["waits_for", "order", "held_up_by"];

/** One line of the user's code, and what it waits for. Times are in nanoseconds. */
interface WaitRow extends Place {
  self: number;
  count: number;
  /** The parts of `self` in a queue, and at most behind a blocked event loop. */
  queued: number;
  /** The part of `queued` that was for a connection, and not for the thread pool. */
  unconnected: number;
  held: number;
  readonly waitsFor: string;
  readonly order?: string;
  /** The line of the user's code that most of it is called from. */
  caller?: Place;
}

export interface Finding extends Place {
  readonly cause:
    | "blocked event loop"
    | "thread pool queue"
    | "connection queue"
    | "in series"
    | "side by side"
    | "slow peer"
    | "wait";
  /** The nanoseconds that it explains. */
  readonly weight: number;
  readonly text: string;
}

export interface WaitConclusion {
  readonly total: number;
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
  readonly tables: readonly Table[];
}

const time = (nanoseconds: number): string => formatValue(nanoseconds, "nanoseconds");
const [LEAST_FINDING_NS, LEAST_BLOCK_NS] = [20e6, 50e6];
const FOR = new Map([
  ["timer", "a timer"],
  ["file", "a file"],
  ["socket", "a socket"],
  ["thread pool", "the thread pool"],
  ["child process", "a child process"],
  ["worker", "a worker"],
  ["event loop", "the event loop"],
  ["another task", "another task"],
]);

export function concludeWaits(
  stacks: Stacks,
  elapsed: number,
  limit: number,
  spell: Spell,
): WaitConclusion | undefined {
  if (!stacks.metrics.some(({ name }) => name === waitMetrics.wait.name)) return undefined;
  const [waits, blocks] = (["wait", "blocked"] as const).map((metric) =>
    rowsOf(stacks, waitMetrics[metric].name),
  );
  const total = sum(waits, "self");
  const least = Math.max(LEAST_FINDING_NS, Math.min(total / 20, elapsed / 10));
  const blocked = aboutBlocks(blocks, waits, Math.max(LEAST_BLOCK_NS, elapsed / 50));
  const findings = [
    ...blocked,
    ...aboutQueue(waits, least),
    ...aboutConnections(waits, least),
    ...aboutOrder(waits, least, total),
  ].sort((a, b) => b.weight - a.weight);
  const unseen = ownBackground(stacks);
  const notes = [
    ...findings.map(({ text }) => text),
    ...(total === 0 ? ["No wait was recorded."] : []),
    ...(unseen > elapsed / 20
      ? [
          `Left out: ${time(unseen)} of waits that seem to hold nothing up, such as listening and background timers (${spell("metric", waitMetrics.background.name)}).`,
        ]
      : []),
  ];
  const tables = [
    tableOf("Waits, by line of your own code", waits, limit, stacks),
    tableOf("Blocking the event loop", blocked.length > 0 ? blocks : [], limit, stacks),
  ];
  return { total, findings, notes, tables: tables.filter(({ rows }) => rows.length > 0) };
}

function rowsOf({ metrics, entries, origins }: Stacks, metric: string): WaitRow[] {
  const [column, counts] = [metric, waitMetrics.count.name].map((wanted) =>
    metrics.findIndex(({ name }) => name === wanted),
  );
  const rows = new Map<string, WaitRow & { most: number }>();
  for (const { stack, labels, values } of entries) {
    const weight = values[column] ?? 0;
    if (weight === 0 && !(metric === waitMetrics.wait.name && values[counts] > 0)) continue;
    const own = framesOf(stack).filter((frame) => isOwnCode(frame, origins[0]));
    const [place = { name: NONE }, caller] = [own.pop() ?? stack?.frame, own.pop()].map(lineOf);
    const [waitsFor, order] = [String(labels.waits_for ?? ""), labels.order as string | undefined];
    const row = cached(rows, JSON.stringify([place, waitsFor, order]), () => ({
      ...place,
      ...{ self: 0, count: 0, queued: 0, unconnected: 0, held: 0, waitsFor, order, most: 0 },
    }));
    row.self += weight;
    row.count += values[counts] ?? 0;
    if (labels.held_up_by === CONNECTION_QUEUE) row.unconnected += weight;
    if (labels.held_up_by === CONNECTION_QUEUE || labels.held_up_by === POOL_QUEUE)
      row.queued += weight;
    if (labels.held_up_by === BLOCKED_LOOP) row.held += weight;
    if (weight > row.most) [row.most, row.caller] = [weight, caller];
  }
  return Array.from(rows.values(), ({ most, ...row }) => row).sort((a, b) => b.self - a.self);
}

/** Runtimes and libraries have timers of their own, which are not worth a note. */
function ownBackground({ metrics, entries, origins }: Stacks): number {
  const column = metrics.findIndex(({ name }) => name === waitMetrics.background.name);
  return entries.reduce((total, { stack, labels, values }) => {
    const frames = values[column] ? framesOf(stack) : [];
    const callers = frames.filter(({ func }) => !/^node:.*timers/.test(func.file));
    const counted = labels.waits_for === "timer" ? callers.slice(-1) : callers;
    return counted.some((frame) => isOwnCode(frame, origins[0])) ? total + values[column] : total;
  }, 0);
}

function lineOf(frame: Frame | undefined): Place | undefined {
  return frame && placeOf(frame, "line");
}

function aboutBlocks(
  blocks: readonly WaitRow[],
  waits: readonly WaitRow[],
  least: number,
): Finding[] {
  const [total, held] = [sum(blocks, "self"), sum(waits, "held")];
  const worst = blocks.find(({ file }) => file) ?? blocks.at(0);
  if (!worst || total < least) return [];
  const effect = held > 0 ? `, and other tasks waited up to ${time(held)} longer for that` : "";
  const culprit = worst.file ? where(worst) : "callbacks whose stacks were not seen";
  const text = `A blocked event loop: ${culprit} ran for ${time(worst.self)} without letting it turn${effect}.`;
  return [finding("blocked event loop", worst, total + held, text)];
}

function aboutQueue(waits: readonly WaitRow[], least: number): Finding[] {
  const queued = sum(waits, "queued") - sum(waits, "unconnected");
  const jobs = waits.filter(({ waitsFor }) => waitsFor === "thread pool" || waitsFor === "file");
  const busiest = largest(jobs, unheldOf);
  if (!busiest || queued < least) return [];
  const victim = largest(
    waits.filter((row) => row !== busiest && row.queued - row.unconnected > row.self / 2),
    ({ queued }) => queued,
  );
  const behind = victim
    ? ` Behind it, ${where(victim)} was queued for ${time(victim.queued)} of its ${time(victim.self)}.`
    : "";
  const text = `A queue for the thread pool: jobs waited ${time(queued)} for a thread. The pool is busiest with ${where(busiest)}.${behind}`;
  return [finding("thread pool queue", busiest, queued, text)];
}

function aboutConnections(waits: readonly WaitRow[], least: number): Finding[] {
  const worst = largest(waits, ({ unconnected }) => unconnected);
  if (!worst || worst.unconnected < Math.max(least, worst.self / 5)) return [];
  const text = `A queue for a connection: ${where(worst)} spent ${time(worst.unconnected)} of its ${time(worst.self)} behind other requests. More connections would shorten that, if the peer can serve them.`;
  return [finding("connection queue", worst, worst.unconnected, text)];
}

/** Of the time in which the loop and the pool were free, and so the other side was slow. */
function aboutOrder(waits: readonly WaitRow[], least: number, total: number): Finding[] {
  const free = waits.filter(
    (row) =>
      row.file &&
      unheldOf(row) >= Math.max(least, row.self * (row.order === IN_SERIES ? 0.1 : 0.75)),
  );
  const [series, beside, single] = [IN_SERIES, SIDE_BY_SIDE, undefined].map((order) =>
    largest(
      free.filter((row) => row.order === order),
      unheldOf,
    ),
  );
  function what(row: WaitRow): string {
    const each =
      row.count >= 1.5
        ? ` (${formatValue(Math.round(row.count), "count")} times, ${time(row.self / row.count)} each)`
        : "";
    const object = FOR.get(row.waitsFor);
    return `${where(row)} waited ${time(row.self)}${object ? ` for ${object}` : ""}${each}`;
  }
  const findings: Finding[] = [];
  const add = (cause: Finding["cause"], row: WaitRow, text: string): unknown =>
    findings.push(finding(cause, row, unheldOf(row), text));
  if (series)
    add(
      "in series",
      series,
      `Awaits in series: ${what(series)}. Those that do not depend on each other can begin together, as with Promise.all.`,
    );
  if (beside && unheldOf(beside) > total / 4)
    add(
      "side by side",
      beside,
      `Awaits side by side: ${what(beside)}. They overlap, so they take less than their sum.`,
    );
  if (single && unheldOf(single) > total / 4) {
    const isPeer = /socket|child/.test(single.waitsFor);
    if (isPeer)
      add(
        "slow peer",
        single,
        `A slow peer: ${what(single)}, while the event loop and the thread pool were free.`,
      );
    else add("wait", single, `A long wait: ${what(single)}.`);
  }
  return findings;
}

function finding(
  cause: Finding["cause"],
  { name, file, line }: Place,
  weight: number,
  text: string,
): Finding {
  return { cause, name, file, line, weight, text };
}

function where(row: WaitRow): string {
  const at = (place: Place): string =>
    [formatName(place), formatLocation(place)].filter(Boolean).join(" at ");
  return row.caller ? `${at(row)} (from ${at(row.caller)})` : at(row);
}

function tableOf(
  name: string,
  all: readonly WaitRow[],
  limit: number,
  { origins, captures }: Stacks,
): Table {
  const has = (key: "count" | "queued" | "held" | "waitsFor" | "order"): boolean =>
    all.some((row) => row[key]);
  const isOfWaits = has("waitsFor");
  const optional = [
    { key: "count", title: "waits", unit: "count" },
    { key: "queued", title: "queued", unit: "nanoseconds" },
    { key: "held", title: "loop blocked", unit: "nanoseconds" },
    { key: "waitsFor", title: "for" },
    { key: "order", title: "order" },
  ] as const;
  const rows = all.filter(({ self }) => self > 0);
  return {
    kind: "table",
    ...{ name, origins, captures: isOfWaits ? captures : undefined },
    ...{ metric: (isOfWaits ? waitMetrics.wait : waitMetrics.blocked).name },
    columns: [
      { key: "self", title: "self", unit: "nanoseconds", shareOf: sum(all, "self") },
      ...optional.filter(({ key }) => has(key)),
      { key: "name", title: "function" },
    ],
    rows: rows.slice(0, limit),
    ...(rows.length > limit && { omitted: rows.length - limit }),
  };
}

const unheldOf = ({ self, queued, held }: WaitRow): number => self - queued - held;

function largest(
  rows: readonly WaitRow[],
  figureOf: (row: WaitRow) => number,
): WaitRow | undefined {
  return rows.toSorted((a, b) => figureOf(b) - figureOf(a)).at(0);
}

function sum(rows: readonly WaitRow[], key: "self" | "queued" | "unconnected" | "held"): number {
  return rows.reduce((total, row) => total + row[key], 0);
}
