import type { Head, Identify, Wording } from "@profpipe/core";

/** A format that people will hand us, and that no importer reads. */
interface Foreign {
  readonly is: (head: Head) => boolean;
  readonly hint: Wording;
}

const UNPACK = "Unpack it, and give the capture that is inside.";
const JSON_START = /^\s*[[{]/;
const MARKUP_START = /^\s*<(?:[!?]|html|svg)/i;

function hasAt(bytes: Uint8Array, at: number, magic: string): boolean {
  return Array.from(magic).every((character, i) => bytes[at + i] === character.charCodeAt(0));
}

function startsWith(...magics: string[]): Foreign["is"] {
  return ({ bytes }) => magics.some((magic) => hasAt(bytes, 0, magic));
}

function matches(...patterns: RegExp[]): Foreign["is"] {
  return ({ text }) => patterns.every((pattern) => pattern.test(text));
}

function hasKeys(...keys: string[]): Foreign["is"] {
  return matches(JSON_START, ...keys.map((key) => new RegExp(`"(?:${key})"\\s*:`)));
}

function compressed(tool: string, is: Foreign["is"]): Record<string, Foreign> {
  const hint = `Only gzip is unpacked on the way in. Try: ${tool} -dc FILE | profpipe -`;
  return { [`a file compressed with ${tool}`]: { is, hint } };
}

/** These can hold a capture's text as it is, among headers that are no part of it. */
const PACKED: Record<string, Foreign> = {
  "a zip archive": { is: startsWith("PK\x03\x04", "PK\x05\x06"), hint: UNPACK },
  "a 7z archive": { is: startsWith("7z\xbc\xaf\x27\x1c"), hint: UNPACK },
  "a RAR archive": { is: startsWith("Rar!\x1a\x07"), hint: UNPACK },
  "a tar archive": { is: ({ bytes }) => hasAt(bytes, 256, "\0ustar"), hint: UNPACK },
  "a cpio archive": { is: matches(/^07070[127][\dA-Fa-f]{70}/), hint: UNPACK },
  ...compressed("xz", startsWith("\xfd7zXZ\0")),
  ...compressed("zstd", startsWith("\x28\xb5\x2f\xfd")),
  ...compressed("lz4", startsWith("\x04\x22\x4d\x18")),
  ...compressed("bzip2", matches(/^BZh\d1AY&SY/)),
};

export function isPacked(head: Head): boolean {
  return Object.values(PACKED).some(({ is }) => is(head));
}

/** By what they are. The first that fits is taken, so the particular comes before the general. */
const FOREIGN: Record<string, Foreign> = {
  ...PACKED,
  "a gzip file that was damaged by being saved as text": {
    // The second byte of gzip's mark is no character, and has become whatever stood in for one.
    // eslint-disable-next-line no-control-regex -- the mark is made of control characters
    is: matches(/^\x1f[^\0-\x3e]{1,3}\x08/),
    hint: "Windows PowerShell's > does that. Save it again with the program's own option, such as curl -o.",
  },
  "text in UTF-32": {
    is: startsWith("\xff\xfe\0\0", "\0\0\xfe\xff"),
    hint: "Convert it first: iconv -f UTF-32 -t UTF-8 FILE | profpipe -",
  },
  "text in UTF-16 without a byte-order mark": {
    is: matches(/^\0?(?:[\t-~]\0){6}/),
    hint: "Convert it first, from UTF-16LE or UTF-16BE: iconv -f UTF-16LE -t UTF-8 FILE | profpipe -",
  },
  "a program or a core dump": {
    is: startsWith("\x7fELF", "\xcf\xfa\xed\xfe", "MZ\x90\0"),
    hint: "Give the capture that its profiler wrote; `profpipe formats` says how to get one.",
  },
  "a perf.data file of Linux perf": {
    is: startsWith("PERFILE2", "2ELIFREP"),
    hint: "Print its samples first: perf script -i FILE | profpipe -",
  },
  "a CPU profile of gperftools": {
    // The words 0, 3 and 0, of 64 or 32 bits.
    is: startsWith(...[8, 4].map((word) => `${"\0".repeat(word)}\x03`.padEnd(3 * word, "\0"))),
    hint: "Convert it first: pprof -proto PROGRAM FILE > profile.pb.gz",
  },
  "a Java Flight Recorder file": {
    is: startsWith("FLR\0"),
    hint: "Convert it to folded stacks with async-profiler's jfrconv -o collapsed.",
  },
  "a Java heap dump (HPROF)": {
    is: startsWith("JAVA PROFILE 1."),
    hint: "Open it in Eclipse Memory Analyzer or VisualVM.",
  },
  "a .NET trace": {
    is: startsWith("Nettrace"),
    hint: "Convert it first: dotnet-trace convert --format speedscope FILE",
  },
  "a Go execution trace": {
    is: matches(/^go 1\.\d+ trace\0/),
    hint: "Take a profile from it: go tool trace -pprof=sched FILE > sched.pb.gz",
  },
  "a HashLink program": {
    is: (head) => startsWith("HLB")(head) && head.bytes[3] < 0x20,
    hint: "To name the types in a heap dump, give both: profpipe hlmemory.dump --bytecode FILE",
  },
  "serialized Julia data": {
    is: startsWith("7JL"),
    hint: "Save the profile with Profpipe.jl instead; `profpipe formats julia` says how.",
  },
  "a Git LFS pointer": {
    is: startsWith("version https://git-lfs"),
    hint: "Fetch the file that it stands for: git lfs pull",
  },
  "the inspector's whole reply, with a V8 profile inside it": {
    is: matches(/^\s*\{[^[]{0,99}"profile"\s*:\s*\{\s*"(?:nodes|head)"/),
    hint: `Save only its member "profile", or try: jq '.result.profile // .profile' FILE | profpipe -`,
  },
  "a page that profpipe wrote": {
    is: matches(MARKUP_START, /<title>profpipe<\/title>/),
    hint: "Open it in a browser, or give the capture that it was made from.",
  },
  "a MicroProfiler dump, as Roblox exports it": {
    is: matches(MARKUP_START, /MicroProfile/i),
    hint: "Open it in a browser. For Luau code, give an export of the Script Profiler.",
  },
  "a Firefox Profiler file": {
    is: hasKeys("meta", "preprocessedProfileVersion|stackTable|markerSchema"),
    hint: "Open it in the Firefox Profiler.",
  },
  "a report that profpipe wrote with --json": {
    is: matches(/^\s*\{\s*"schema"\s*:\s*\d+\s*,/, /"(?:kind|metrics?|rows)"\s*:/),
    hint: "Give the capture that it was made from. To keep stacks for later, convert to .pb.gz.",
  },
  "a picture or a page, such as a flame graph": {
    is: matches(MARKUP_START, /<svg[\s>]|flame-?graph/i),
    hint: "Give the capture or the folded stacks that it was drawn from.",
  },
  "a web page": {
    is: matches(/^\s*<(?:!doctype html|html)/i),
    hint: "If it was downloaded, the server may have sent an error or a login in place of the capture.",
  },
  "a pprof profile in the legacy text format": {
    is: matches(/^(?:heap profile: |\w+ profile: total \d|--- (?:contention|mutex|heapz))/),
    hint: "Convert it first: go tool pprof -proto FILE > profile.pb.gz",
  },
  "a V8 log from node --prof": {
    is: matches(/^v8-version,/),
    hint: "Record with node --cpu-prof, or with: profpipe record -- node app.js",
  },
  "the output of Valgrind's massif": {
    is: matches(/^(?:desc|cmd): /, /^time_unit: /m),
    hint: "A plugin can read it (profpipe --plugin); profpipe's examples include one.",
  },
  "a log with a time before each line": {
    is: matches(/^(?:\d{4}-\d\d-\d\dT[\d:.]+Z [^\n]*(?:\n|$)){2}/),
    hint: "If a capture was printed into it, take the times off: cut -d' ' -f2- FILE | profpipe -",
  },
};

/** Says what a file is that no importer reads, and what to do with it. */
export const identify: Identify = (head) => {
  const what = Object.keys(FOREIGN).find((each) => FOREIGN[each].is(head));
  return what === undefined ? undefined : { what, hint: FOREIGN[what].hint };
};
