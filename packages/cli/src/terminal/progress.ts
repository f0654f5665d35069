import { basename } from "node:path";
import { formatValue, printable, type Progress } from "@profpipe/core";

export interface ProgressBar {
  readonly show: (progress: Progress) => void;
  /** Shows at once how far some other work is, from 0 to 1. */
  readonly showShare: (share: number, text: string) => void;
  readonly clear: () => void;
}

export interface Screen {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** Work that is over sooner than this shows no bar. */
const DELAY_MS = 250;
const INTERVAL_MS = 100;
const BAR_WIDTH = 24;
const ERASE_LINE = "\r\x1b[K";

/** A bar on one line of a terminal, and nothing anywhere else. */
export function createProgressBar(screen: Screen, now: () => number = Date.now): ProgressBar {
  const shownFrom = now() + DELAY_MS;
  let due = shownFrom;
  let isShown = false;
  function draw(line: string): void {
    isShown = true;
    screen.write(ERASE_LINE + line.slice(0, (screen.columns || 80) - 1));
  }
  return {
    show(progress) {
      // The last update must show, since the analysis that follows gives no further ones.
      const isLast = progress.bytes === progress.size;
      if (!screen.isTTY || now() < (isLast ? shownFrom : due)) return;
      due = now() + INTERVAL_MS;
      draw(lineOf(progress));
    },
    showShare(share, text) {
      if (screen.isTTY) draw(barOf(share, text));
    },
    clear() {
      if (isShown) screen.write(ERASE_LINE);
      isShown = false;
    },
  };
}

function lineOf({ source, bytes, size }: Progress): string {
  const name = printable(basename(source));
  if (!size) return `${formatValue(bytes, "bytes")} read from ${name}`;
  const share = Math.min(1, bytes / size);
  return barOf(share, `${share < 1 ? "reading" : "analysing"} ${name}`);
}

function barOf(share: number, text: string): string {
  const bar = "█".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  const percent = `${Math.floor(share * 100)}%`.padStart(4);
  return `${bar} ${percent} ${text}`;
}
