import { spelled } from "@profpipe/core/internal";
import { expect, test } from "vitest";
import { identify } from "./identify.js";

function identified(content) {
  const bytes = Buffer.from(content, "latin1");
  return identify({ bytes, text: bytes.toString(), complete: true });
}

test.each([
  ["PK\x03\x04\x14\0", "zip"],
  [`${"a.txt".padEnd(257, "\0")}ustar`, "tar"],
  ["\x28\xb5\x2f\xfd\x04", "zstd"],
  ["\xfd7zXZ\0\0", "xz"],
  ["BZh91AY&SY\x01", "bzip2"],
  ["\x1f\xc3\xaf\x08\0\0", "saved as text"],
  ["\x1f?\x08\0\0", "saved as text"],
  ["\xff\xfe\0\0a\0\0\0", "UTF-32"],
  ["m\0a\0i\0n\0 \x001\0\n\0", "UTF-16 without a byte-order mark"],
  ["\0m\0a\0i\0n\0 \x001\0\n", "UTF-16 without a byte-order mark"],
  ['{"id":4,"result":{"profile":{"nodes":[{', "inspector"],
  ["2024-05-01T12:00:01.1Z a;b 1\r\n2024-05-01T12:00:01.2Z a;c 1", "a time before each line"],
  ["\x7fELF\x02", "a program"],
  ["PERFILE2\x68\0\0", "perf.data"],
  ["FLR\0\0\x02", "Flight Recorder"],
  ["JAVA PROFILE 1.0.2\0", "HPROF"],
  ["go 1.23 trace\0\0\0", "Go execution trace"],
  ["version https://git-lfs.github.com/spec/v1\n", "Git LFS"],
  ["<!DOCTYPE HTML><html><head><title>MicroProfile Capture</title>", "Roblox"],
  ['{"meta":{"preprocessedProfileVersion":48}}', "Firefox"],
  ['{"schema":1,"kind":"table"}', "--json"],
  ['<?xml version="1.0"?>\n<svg version="1.1">', "flame graph"],
  ["<!doctype html><title>Sign in</title>", "web page"],
  ["heap profile: 1: 8 [2: 16] @ heap/1048576\n", "legacy"],
  ["v8-version,11,3,244,8\n", "node --prof"],
  ["desc: (none)\ncmd: ./a\ntime_unit: i\n", "massif"],
])("%j is named, with a hint", (content, what) => {
  expect(identified(content)?.what).toContain(what);
  expect(spelled(identified(content)?.hint)).toMatch(/\w/);
});

// A format that is named here is refused even when an importer thinks that it may be its own.
test.each(["", "hello\n", '{"nodes":[]}', "<main>;MicroProfile::Flip 3\n", "HLB;main 1\n"])(
  "%j is not named",
  (content) => expect(identified(content)).toBeUndefined(),
);
