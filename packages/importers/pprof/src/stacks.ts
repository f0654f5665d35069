import {
  type Frame,
  type FrameId,
  type Input,
  type Output,
  type Prefixes,
  prefixesOf,
  type Stack,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";
import type { Dialect } from "./dialect.js";
import type { Id } from "./fields.js";
import type { Names } from "./names.js";
import type { Profile } from "./profile.js";
import { Field, type LineRecord, type LocationRecord } from "./records.js";

/** A location, resolved. */
interface Site {
  /** Outermost first: a function, then what was inlined into it. */
  readonly frames: readonly Frame[];
  /** The position of the first frame that `drop_frames` names, or -1. */
  readonly dropped: number;
}

/** Turns the location ids of samples into stacks. */
export class StackResolver {
  /** How many of the locations met so far have no function. */
  unnamed = 0;
  readonly #profile: Profile;
  readonly #out: Output;
  readonly #dialect: Dialect;
  readonly #names: Names;
  readonly #input: Input;
  readonly #sites = new Map<Id, Site>();
  /**
   * By small location ids: the frame's id plus one, for a location of one frame that stays. Nearly
   * all are, and looking at an object for each would take most of the time.
   */
  readonly #plain: Int32Array;
  #prefixes: Prefixes | undefined;

  constructor(profile: Profile, input: Input, out: Output, dialect: Dialect, names: Names) {
    this.#profile = profile;
    this.#input = input;
    this.#out = out;
    this.#plain = new Int32Array(profile.locations.size + 1);
    this.#dialect = dialect;
    this.#names = names;
  }

  /** `ids` are innermost first, and `offset` is where their sample is in the input. */
  stackOf(ids: readonly Id[], offset: number): Stack {
    if (ids.length === 0) return null;
    const prefixes = (this.#prefixes ??= prefixesOf(
      this.#siteOf(ids[ids.length - 1], offset).frames[0].table,
    ));
    const plain = this.#plain;
    let stack = EMPTY_STACK;
    let depth = 0;
    // As in pprof, a stack is not cut before it has a location that stays whole.
    let mayCut = false;
    for (let i = ids.length - 1; i >= 0; i--) {
      const id = ids[i];
      if (typeof id === "number" && id < plain.length && plain[id] > 0) {
        stack = prefixes.push(stack, (plain[id] - 1) as FrameId);
        depth++;
        mayCut = true;
        continue;
      }
      const { frames, dropped } = this.#siteOf(id, offset);
      const kept = dropped > 0 || (dropped === 0 && mayCut) ? dropped : frames.length;
      for (let k = 0; k < kept; k++) stack = prefixes.push(stack, frames[k]);
      depth += kept;
      if (dropped < 0) mayCut = true;
      else if (mayCut) break;
    }
    this.#input.checkLimit("stackDepth", depth);
    return prefixes.stackOf(stack, depth);
  }

  #siteOf(id: Id, offset: number): Site {
    return this.#sites.get(id) ?? this.#resolve(id, offset);
  }

  #resolve(id: Id, offset: number): Site {
    const location = this.#profile.locations.get(id);
    if (!location) this.#profile.lacks(Field.location, `location ${id}`, offset);
    const frames = this.#framesOf(location ?? { id, mappingId: 0, address: 0, lines: [] });
    const site = {
      frames,
      dropped: frames.findIndex(({ func }) => this.#names.isDropped(func.name)),
    };
    this.#sites.set(id, site);
    const isPlain = frames.length === 1 && site.dropped < 0;
    if (isPlain && typeof id === "number" && id < this.#plain.length)
      this.#plain[id] = frames[0].id + 1;
    return site;
  }

  #framesOf(location: LocationRecord): Frame[] {
    const frames = location.lines
      .toReversed()
      .map((line, depth) => this.#frameOf(line, depth > 0) ?? this.#unnamedFrame(location));
    return frames.length > 0 ? frames : [this.#unnamedFrame(location)];
  }

  #frameOf({ functionId, line, column }: LineRecord, inlined: boolean): Frame | undefined {
    const profile = this.#profile;
    const record = profile.functions.get(functionId);
    if (!record) {
      if (functionId !== 0) profile.lacks(Field.function, `function ${functionId}`);
      return undefined;
    }
    const systemName = profile.text(record.systemName);
    const name = this.#names.shown(profile.text(record.name) || systemName);
    const file = profile.text(record.file);
    if (name === "" && file === "") return undefined;
    const func = { name, file, line: record.startLine, column: 0 };
    return this.#out.frame({ ...this.#dialect.func(func, systemName), line, column, inlined });
  }

  /** A frame without symbols is named by its address, and its file is the binary. */
  #unnamedFrame({ mappingId, address }: LocationRecord): Frame {
    this.unnamed++;
    const file = this.#profile.text(this.#profile.mappings.get(mappingId)?.file ?? 0);
    const name = address === 0 ? "" : `0x${address.toString(16)}`;
    return this.#out.frame({ func: { name, file }, address: name || undefined });
  }
}
