// Adds the captures of `record --store`. While the store is down, they wait in a store on this machine.
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, quoted, redactSource } from "@profpipe/core/internal";
import type { Period } from "@profpipe/record";
import { checkLabels, type NewCapture } from "@profpipe/store";
import type { Session } from "../session.js";
import { eventsOf, labelsOf } from "./add.js";
import { withStore } from "./open.js";

export interface KeepFlags {
  readonly label?: readonly string[];
  readonly output?: string;
  readonly showStrings?: boolean;
}

export interface Keeper {
  /** Never fails. */
  readonly add: (period: Period) => Promise<void>;
  /** Says what became of the captures, and gives whether the store has them all. */
  finish(): Promise<boolean>;
}

/** A store that hangs is left alone for this many times as long as it took to fail. */
const REST_PER_FAILURE = 2;

export async function keepPeriods(session: Session<KeepFlags>, address: string): Promise<Keeper> {
  const { label = [], output: folder = ".", showStrings } = session.flags;
  const labels = checkLabels(labelsOf(label));
  const name = await withStore(address, {}, async ({ backend }) => backend.name);
  // A capture repeats the warnings that came with it.
  const events = await eventsOf(session, { sourceMaps: false, showStrings }, () => {});
  const counts = { stored: 0, waiting: 0, lost: 0 };
  let spool: string | undefined;
  let restsUntil = 0;

  const addTo = (place: string, capture: () => NewCapture): Promise<void> =>
    withStore(place, {}, (store) => store.add([capture()]));

  async function sendWaiting(): Promise<void> {
    if (spool === undefined || counts.waiting === 0) return;
    await withStore(spool, {}, (from) => withStore(address, {}, (store) => store.copy(from)));
    await rm(spool, { recursive: true });
    session.tell(`profpipe: ${name} is back, and has the ${captures(counts.waiting)} that waited.`);
    counts.stored += counts.waiting;
    [counts.waiting, spool] = [0, undefined];
  }

  /** Gives the reason if it fails. */
  async function attempt(work: () => Promise<void>): Promise<string | undefined> {
    const start = Date.now();
    return work().then(
      () => undefined,
      (error: unknown) => {
        restsUntil = Date.now() + REST_PER_FAILURE * (Date.now() - start);
        return messageOf(error);
      },
    );
  }

  async function holdBack(capture: () => NewCapture, reason: string | undefined): Promise<void> {
    await mkdir(folder, { recursive: true });
    spool ??= await mkdtemp(join(folder, "profpipe-unsent-"));
    await addTo(spool, capture);
    if (counts.waiting++ === 0)
      session.tell(`warning: captures wait in ${spool}, since the store failed: ${reason}`);
  }

  return {
    async add({ path, time, warnings }) {
      for (const warning of warnings) session.warn(warning);
      const needs = { sources: [path], overrides: { internal: true, estimate: false } };
      const capture = (): NewCapture => ({ events: events(needs), labels, time });
      const isResting = counts.waiting > 0 && Date.now() < restsUntil;
      const reason = isResting
        ? ""
        : await attempt(() => sendWaiting().then(() => addTo(address, capture)));
      if (reason === undefined) return void counts.stored++;
      await holdBack(capture, reason).catch((error: unknown) => {
        counts.lost++;
        session.tell(
          `profpipe: the capture of ${time.toISOString()} is lost: ${reason} ${messageOf(error)}`,
        );
      });
    },
    async finish() {
      if (Date.now() >= restsUntil) await attempt(sendWaiting);
      const { stored, waiting, lost } = counts;
      session.tell(`Added ${captures(stored)} to ${name}.`);
      if (lost > 0) session.tell(`profpipe: ${captures(lost)} could not be kept.`);
      if (waiting > 0) {
        session.tell(`profpipe: the store lacks ${captures(waiting)}. Once it is back, run:`);
        session.tell(
          `  profpipe store add ${quoted(redactSource(address))} ${quoted(`store:${spool}`)}`,
        );
      }
      return stored > 0 && waiting + lost === 0;
    },
  };
}

function captures(count: number): string {
  return `${count} capture${count === 1 ? "" : "s"}`;
}
