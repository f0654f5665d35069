import type { Frame, Input, JsonReader, Output } from "@profpipe/core";
import { EMPTY_PATH, Paths, Timeline } from "./timeline.js";

export interface Profile {
  /** The members that are not lists: `name`, `unit` and so on. */
  readonly facts: Map<string, unknown>;
  readonly timeline: Timeline;
  /** Its position in the file, from 1. */
  readonly number: number;
}

/** A whole file. Its members may come in any order, so nothing is emitted before its end. */
export interface SpeedscopeFile {
  readonly frames: Frame[];
  readonly paths: Paths;
  readonly profiles: Profile[];
  active: unknown;
  /** What profpipe's exporter noted of the capture. */
  marks?: unknown;
  isPartial: boolean;
}

const FACTS = new Set(["type", "name", "unit", "startValue", "profpipe"]);

export async function readFile(input: Input, out: Output): Promise<SpeedscopeFile> {
  const json = input.json();
  const file: SpeedscopeFile = {
    frames: [],
    paths: new Paths(),
    profiles: [],
    active: 0,
    isPartial: false,
  };
  const readShared = async (key: string): Promise<void> => {
    if (key === "frames")
      await json.values((frame) => file.frames.push(frameOf(frame, input, out)));
  };

  try {
    let hasProfiles = false;
    await json.members(async (key) => {
      hasProfiles ||= key === "profiles";
      if (key === "activeProfileIndex") file.active = await json.value();
      else if (key === "profpipe") file.marks = await json.value();
      else if (key === "shared") await json.members(readShared);
      else if (key === "profiles") await json.items(() => readProfile(json, file, input));
    });
    if (!hasProfiles) input.fail('the file has no "profiles"');
  } catch (error) {
    out.recover(error);
    file.isPartial = true;
  }
  return file;
}

async function readProfile(json: JsonReader, file: SpeedscopeFile, input: Input): Promise<void> {
  const timeline = new Timeline(file.paths, input);
  const facts = new Map<string, unknown>();
  const number = file.profiles.length + 1;
  file.profiles.push({ facts, timeline, number });

  const keys = new Set<string>();
  await json.members(async (key) => {
    keys.add(key);
    if (FACTS.has(key)) facts.set(key, await json.value());
    else if (key === "samples") await json.values((sample) => timeline.addSample(sample));
    else if (key === "weights") await json.values((weight) => timeline.addWeight(weight));
    else if (key === "events") await json.values((event) => timeline.addEvent(event));
  });

  const fail = (fault: string): never => input.fail(`profile ${number} ${fault}`);
  const { paths, weights, starts, open } = timeline;
  const type = facts.get("type");
  if (type !== "sampled" && type !== "evented") fail('must have the "type" "sampled" or "evented"');
  const list = type === "sampled" ? "samples" : "events";
  if (!keys.has(list)) fail(`has no "${list}"`);
  if (starts.length !== (type === "sampled" ? 0 : paths.length)) fail("mixes samples and events");
  if (paths.length !== weights.length) {
    fail(`has ${paths.length} sample(s) but ${weights.length} weight(s)`);
  }
  if (open !== EMPTY_PATH) fail(`never closes frame ${file.paths.frameOf(open)}`);
}

function frameOf(frame: unknown, input: Input, out: Output): Frame {
  const { name, file, line, col, anonymous } = Object(frame) as Record<string, unknown>;
  if (typeof name !== "string") input.fail('a frame must have a "name"');
  // Several profilers write null for what they do not know.
  const position = (value: unknown): number => (Number.isSafeInteger(value) ? Number(value) : 0);
  return out.frame({
    func: {
      name: anonymous === true ? "" : name,
      file: typeof file === "string" ? file : "",
      line: position(line),
      column: position(col),
    },
  });
}
