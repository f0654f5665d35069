import { read } from "@profpipe/core";
import type { Finding } from "../failures.js";
import { HUNG, nextTurn, within } from "../wait.js";
import { run, type Trial } from "./run.js";
import { watch } from "./watch.js";

/** Core looks at this much before the importer starts, to find the encoding. */
const SNIFFED_BYTES = 24;

interface SlowSource extends AsyncIterable<Uint8Array> {
  /** Resolves once a reader is waiting for more than the source has. */
  readonly drained: Promise<void>;
  isClosed(): boolean;
}

/** Gives each chunk in a turn of its own. If it `stalls`, it then waits like a quiet pipe. */
function slowSource(chunks: Uint8Array[], stalls: boolean): SlowSource {
  let isClosed = false;
  let onClose = (): void => {};
  let onDrained = (): void => {};
  const closed = new Promise<void>((resolve) => (onClose = resolve));
  const iterator: AsyncIterator<Uint8Array> = {
    async next() {
      await nextTurn();
      const value = isClosed ? undefined : chunks.shift();
      if (value) return { done: false, value };
      onDrained();
      if (stalls) await closed;
      return { done: true, value };
    },
    async return() {
      isClosed = true;
      onClose();
      return { done: true, value: undefined };
    },
  };
  return {
    drained: new Promise((resolve) => (onDrained = resolve)),
    isClosed: () => isClosed,
    [Symbol.asyncIterator]: () => iterator,
  };
}

function halves(bytes: Uint8Array): Uint8Array[] {
  const middle = Math.max(SNIFFED_BYTES, bytes.length >> 1);
  return [bytes.slice(0, middle), bytes.slice(middle)];
}

export async function checkClosing(trial: Trial): Promise<Finding> {
  const { importer, straggler } = watch(trial.importer);
  const data = slowSource(halves(trial.bytes), false);
  await run({ ...trial, importer }, { data });
  await nextTurn();
  const got = straggler() ?? (data.isClosed() ? undefined : "an input that is still open");
  if (got === undefined) return undefined;
  return {
    did: `Read ${trial.name} from a slow stream.`,
    expected: "read() to end after all its work, because the input is closed at that moment",
    got,
    fix: "Await every promise from `input` and `out`, such as input.lines() and capture.heap().",
  };
}

export async function checkCancellation(trial: Trial): Promise<Finding> {
  if (trial.bytes.length < SNIFFED_BYTES) return undefined;
  const { importer, settled } = watch(trial.importer);
  const data = slowSource(halves(trial.bytes).slice(0, 1), true);
  const reading = read({ name: trial.name, data }, importer, { options: trial.options });
  const subscription = reading.subscribe({ error: () => {} });
  await within(trial.timeout, Promise.race([data.drained, settled]));
  subscription.unsubscribe();
  const hung = (await within(trial.timeout, settled)) === HUNG;
  if (!hung && data.isClosed()) return undefined;
  return {
    did: `Gave the first half of ${trial.name}, and unsubscribed during the wait for more.`,
    expected: "read() to end, by the error that `input` throws on cancellation",
    got: hung ? `it was still running after ${trial.timeout} ms` : "an input that is still open",
    fix: "Await `input` directly. A promise of your own around it must pass rejections on, and must not retry.",
  };
}
