import { type Allocation, Column, type Importer, type Input, type Output } from "@profpipe/core";
import { hasLine, readConsole } from "./console.js";
import { INTERNED, type ProfileHeader, Profiles } from "./profile.js";
import { isCount } from "./report-lines.js";
import { runtime } from "./runtime.js";

const OPERATION = /^\s*(?:\{|"\w+"\s*:)/;
const KNOWN_OPERATION = /"op"\s*:\s*"(?:init|alloc|dealloc|report|intern-report)"/;

/** An event has six members at most; this leaves room for more. */
const MAX_EVENT_LINES = 100;

/**
 * Reads a log of allocator calls, one JSON object to a line. Each profile is a separate section
 * whose events are in order, so a ledger can find its peak.
 */
export function zigEvents(): Importer<Allocation> {
  return {
    apiVersion: 1,
    name: "zig-events",
    runtime,
    description: "A log of allocations and frees by type, as JSON lines",
    howToCapture:
      'Have your allocator write {"op":"init","profile":0,"kind":"Pool","name":"main"}, then ' +
      '{"op":"alloc","profile":0,"type":"Node","size":24,"count":1} or "dealloc" for each call, ' +
      'and {"op":"report","profile":0} at the end, each on a line of its own.',
    whyEmpty: 'No "alloc" event has a count above 0.',
    detect: (head) =>
      head.text.includes('"profile"') &&
      hasLine(head, '"op"', (line) => OPERATION.test(line) && KNOWN_OPERATION.test(line)),
    async read(input, out) {
      const log = new EventLog(input, out);
      try {
        await readConsole(input, (line) => log.take(line.trimStart()));
        log.end();
      } catch (error) {
        // The compiler aborts at a bad free, so a log that is cut may hold a worse fault to show.
        log.flush();
        throw error;
      }
    },
  };
}

type Event = Readonly<Record<string, unknown>>;

interface Type {
  readonly type: string;
  readonly bytesEach: number;
}

/** Calls wait for their "report", so that sections get the order and numbers of the real report. */
interface Profile extends ProfileHeader {
  readonly types: Column<Uint32Array>;
  /** Negative for a free. */
  readonly counts: Column<Float64Array>;
}

class EventLog {
  readonly #input: Input;
  readonly #profiles: Profiles;
  readonly #open = new Map<unknown, Profile>();
  readonly #types: Type[] = [];
  /** By name, then by size. */
  readonly #typeIds = new Map<string, Map<number, number>>();
  /** The lines so far of an event that was pretty-printed. */
  #unfinished: string[] = [];
  #found = false;

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.#profiles = new Profiles(out);
  }

  take(line: string): void {
    if (line === "") return;
    if (line === "{" || this.#unfinished.length > 0) {
      if (this.#unfinished.push(line) < MAX_EVENT_LINES && !line.endsWith("}")) return;
      line = this.#unfinished.splice(0).join("");
    }
    // Console lines may come above and below, but among the calls they could be damaged events.
    if (this.#open.size === 0 && !line.startsWith('{"') && !line.includes('"op"')) return;
    const event = this.#parse(line);
    if (this.#open.size > 0 || "op" in event) this.#apply(event);
  }

  end(): void {
    if (this.#unfinished.length > 0) this.#input.truncated("the input ends inside an event");
    for (const { name } of this.#open.values()) {
      this.#input.truncated(`the input ends before the "report" event of the profile "${name}"`);
    }
    if (!this.#found) this.#input.fail('no line is an event such as {"op":"init",...}');
    this.flush();
  }

  /** Emits what is still waiting, the innermost profile first, as they would have ended. */
  flush(): void {
    for (const id of [...this.#open.keys()].reverse()) this.#report(id);
    this.#profiles.settle();
  }

  #parse(text: string): Event {
    try {
      if (text.startsWith("{")) return JSON.parse(text) as Event;
    } catch {
      // The message below says more than the parser's.
    }
    return this.#input.fail("expected an event: one JSON object to a line");
  }

  #apply(event: Event): void {
    this.#found = true;
    switch (event.op) {
      case "alloc":
        return this.#call(event, 1);
      case "dealloc":
        return this.#call(event, -1);
      case "init":
        return this.#init(event);
      case "report":
        return this.#report(event.profile);
      case "intern-report":
        return INTERNED.forEach((name) => this.#profiles.interned(name, this.#count(event, name)));
      default:
        this.#input.fail('expected "op" to be init, alloc, dealloc, report or intern-report');
    }
  }

  #init(event: Event): void {
    const id = this.#count(event, "profile");
    if (this.#open.has(id)) this.#input.fail(`the profile ${id} begins twice`);
    this.#open.set(id, {
      kind: this.#text(event, "kind"),
      name: this.#text(event, "name"),
      types: new Column(Uint32Array, 16),
      counts: new Column(Float64Array, 16),
    });
  }

  #call(event: Event, sign: 1 | -1): void {
    const { types, counts } = this.#profile(event.profile);
    const type = this.#text(event, "type");
    const size = this.#count(event, "size");
    const count = this.#count(event, "count");
    if (!isCount(size * count)) this.#input.fail(`"${type}" has too many bytes to count exactly`);
    if (count === 0) return;
    types.push(this.#typeId(type, size));
    counts.push(sign * count);
  }

  #report(id: unknown): void {
    const profile = this.#profile(id);
    this.#open.delete(id);
    const capture = this.#profiles.begin(profile, true);
    const { types, counts } = profile;
    for (let i = 0; i < counts.length; i++) {
      const { type, bytesEach } = this.#types[types.data[i]];
      const action = counts.data[i] < 0 ? "free" : "allocate";
      const count = Math.abs(counts.data[i]);
      capture.allocation({ action, type, count, bytes: count * bytesEach, bytesEach, calls: 1 });
    }
  }

  #typeId(type: string, bytesEach: number): number {
    let bySize = this.#typeIds.get(type);
    if (!bySize) this.#typeIds.set(type, (bySize = new Map<number, number>()));
    let id = bySize.get(bytesEach);
    if (id === undefined) bySize.set(bytesEach, (id = this.#types.push({ type, bytesEach }) - 1));
    return id;
  }

  #profile(id: unknown): Profile {
    const profile = this.#open.get(id);
    if (profile) return profile;
    if (!isCount(id)) this.#input.fail('expected "profile" to be a whole number, 0 or more');
    return this.#input.fail(`the profile ${id} has had no "init", or has already had its "report"`);
  }

  #count(event: Event, key: string): number {
    const value = event[key];
    if (isCount(value)) return value;
    return this.#input.fail(`expected "${key}" to be a whole number from 0 to 2^53`);
  }

  #text(event: Event, key: string): string {
    const value = event[key];
    return typeof value === "string" ? value : this.#input.fail(`expected "${key}" to be a string`);
  }
}
