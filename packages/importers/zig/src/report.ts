import type { Allocation, CaptureWriter, Importer, Input, Output } from "@profpipe/core";
import { hasLine, readConsole } from "./console.js";
import { INTERNED, type ProfileHeader, Profiles } from "./profile.js";
import {
  checkSize,
  isCount,
  isDifference,
  isRow,
  parseHeader,
  parseRow,
  type Row,
  TOTAL_2019,
  TOTAL_BYTES,
  TOTAL_CALLS,
} from "./report-lines.js";
import { runtime } from "./runtime.js";

const PROFILE_MARK = "--- MEMORY PROFILE REPORT";
const INTERNING_HEADER = "--- IR INTERNING REPORT ---";
const COUNTER = /^(\w+): interned (\d+) times$/;

/**
 * Reads the `-fmem-report` output of Zig's stage1 compiler, in its 2019 and 2020 layouts, from
 * among other console lines. Each profile is a separate section.
 */
export function zigReport(): Importer<Allocation> {
  return {
    apiVersion: 1,
    name: "zig-report",
    runtime,
    description: "Memory per type, from the Zig stage1 compiler's -fmem-report",
    howToCapture:
      "With a stage1 compiler built with ZIG_ENABLE_MEM_PROFILE, run: " +
      "zig build-exe main.zig -fmem-report 2> report.txt",
    whyEmpty: "The report goes to standard error, and needs -fmem-report.",
    detect: (head) =>
      hasLine(head, PROFILE_MARK, (line) => line.trimStart().startsWith(PROFILE_MARK)) ||
      hasLine(head, INTERNING_HEADER, (line) => line.trimStart() === INTERNING_HEADER) ||
      hasLine(head, " bytes each, ", isRow),
    async read(input, out) {
      const parser = new ReportParser(input, out);
      try {
        const { terminated } = await readConsole(input, (line) => parser.take(line.trimStart()));
        parser.end(terminated);
      } finally {
        parser.profiles.settle();
      }
    },
  };
}

/** A profile whose totals have not come yet. */
interface OpenProfile {
  readonly capture: CaptureWriter;
  readonly layout: 2019 | 2020;
  readonly bytes: { allocated: number; freed: number };
  readonly calls: { allocated: number; freed: number };
  hasTotalBytes: boolean;
}

class ReportParser {
  readonly profiles: Profiles;
  readonly #input: Input;
  #open: OpenProfile | undefined;
  /** How many lines the interning report still owes. */
  #countersDue = 0;
  #found = false;
  #line = "";

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.profiles = new Profiles(out);
  }

  take(line: string): void {
    this.#line = line;
    if (line.startsWith(PROFILE_MARK)) {
      this.#begin(parseHeader(line) ?? this.#input.fail("the profile's header is damaged"));
    } else if (line === INTERNING_HEADER) {
      this.#checkClosed();
      this.#countersDue = INTERNED.length;
      this.#found = true;
    } else if (line.includes(" bytes each")) this.#takeRow(line);
    else if (line.startsWith("Total ")) this.#takeTotal(line);
    else if (line.endsWith(" times")) this.#takeCounter(line);
  }

  end(terminated: boolean): void {
    const due = this.#due();
    if (due) this.#input.truncated(`the input ends before ${due}`);
    const line = terminated ? "" : this.#line;
    if (line.length > 4 && [PROFILE_MARK, INTERNING_HEADER].some((it) => it.startsWith(line))) {
      this.#input.truncated("the input ends in the header of a report");
    }
    if (!this.#found) this.#input.fail(`no line begins with "${PROFILE_MARK}"`);
  }

  #due(): string | undefined {
    if (this.#open) return `the totals of the profile "${this.#open.capture.origin.name}"`;
    return this.#countersDue > 0 ? "the last counter of the interning report" : undefined;
  }

  #checkClosed(): void {
    const due = this.#due();
    if (due) this.#input.fail(`another report begins before ${due}`);
  }

  #begin(header?: ProfileHeader): OpenProfile {
    this.#checkClosed();
    this.#found = true;
    return (this.#open = {
      capture: header ? this.profiles.begin(header, false) : this.profiles.beginNameless(),
      layout: header ? 2020 : 2019,
      bytes: { allocated: 0, freed: 0 },
      calls: { allocated: 0, freed: 0 },
      hasTotalBytes: false,
    });
  }

  #takeRow(line: string): void {
    const row = parseRow(line, this.#input);
    if (row) this.#add(row);
    else if (this.#open || line.includes(" bytes each, ")) {
      this.#input.fail("this row of a profile is damaged or cut", {
        hint: "If a terminal wrapped the long lines, redirect standard error to a file instead.",
      });
    }
  }

  #add({ type, bytesEach, allocated, freed }: Row): void {
    const open = this.#open ?? (freed ? undefined : this.#begin());
    if (open?.layout !== (freed ? 2020 : 2019) || open.hasTotalBytes) {
      this.#input.fail(`the row of "${type}" is outside its profile`, {
        hint: `Copy each profile whole, from its line "${PROFILE_MARK}" to its totals.`,
      });
    }
    const { capture, bytes, calls } = open;
    capture.allocation({ type, bytesEach, ...allocated, bytes: allocated.count * bytesEach });
    bytes.allocated += allocated.count * bytesEach;
    calls.allocated += allocated.calls ?? 0;
    if (!freed || (freed.count === 0 && freed.calls === 0)) return;
    const freedBytes = freed.count * bytesEach;
    capture.allocation({ action: "free", type, bytesEach, ...freed, bytes: freedBytes });
    bytes.freed += freedBytes;
    calls.freed += freed.calls ?? 0;
  }

  #takeTotal(line: string): void {
    const open = this.#open;
    if (!open) {
      if (TOTAL_BYTES.test(line)) this.#input.fail("these totals have no profile above them");
    } else if (open.layout === 2019) this.#takeTotal2019(open, TOTAL_2019.exec(line));
    else if (open.hasTotalBytes) this.#takeTotalCalls(open, TOTAL_CALLS.exec(line));
    else this.#takeTotalBytes(open, TOTAL_BYTES.exec(line));
  }

  #takeTotal2019({ bytes }: OpenProfile, match: RegExpExecArray | null): void {
    if (!match) return;
    checkSize(this.#input, "the rows", bytes.allocated, match[1]);
    this.#open = undefined;
  }

  #takeTotalBytes(open: OpenProfile, match: RegExpExecArray | null): void {
    if (!match) return;
    const { allocated, freed } = open.bytes;
    checkSize(this.#input, "the rows' allocations", allocated, match[1]);
    checkSize(this.#input, "the rows' frees", freed, match[2]);
    checkSize(this.#input, "the rows' remains", allocated - freed, match[3]);
    open.hasTotalBytes = true;
  }

  #takeTotalCalls({ calls }: OpenProfile, match: RegExpExecArray | null): void {
    if (!match) return;
    const { allocated, freed } = calls;
    const [, statedAllocated, statedFreed, statedRemaining] = match;
    if (
      !isCount(allocated) ||
      !isCount(freed) ||
      Number(statedAllocated) !== allocated ||
      Number(statedFreed) !== freed ||
      !isDifference(statedRemaining, allocated, freed)
    ) {
      this.#input.fail(
        `the rows add up to ${allocated} allocating and ${freed} freeing calls, but the report ` +
          `says ${statedAllocated} and ${statedFreed}, with ${statedRemaining} remaining`,
      );
    }
    this.#open = undefined;
  }

  #takeCounter(line: string): void {
    const [, name, times] = COUNTER.exec(line) ?? [];
    if (!INTERNED.includes(name)) return;
    if (!isCount(Number(times))) this.#input.fail(`the counter "${name}" is too large`);
    this.profiles.interned(name, Number(times));
    // Without a header they follow their profile, as in the 2019 layout.
    if (this.#countersDue === 0) this.profiles.settle();
    else this.#countersDue--;
  }
}
