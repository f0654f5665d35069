import type { Head, Identify } from "@profpipe/core";

/** A format that people will hand us, and that no importer reads. */
interface Foreign {
  readonly is: (head: Head) => boolean;
  readonly what: string;
  readonly hint: string;
}

const FOLD_PERF = "stackcollapse-perf.pl | profpipe -";

const startsWith =
  (magic: string, at = 0) =>
  ({ bytes }: Head): boolean =>
    Array.from(magic).every((character, i) => bytes[at + i] === character.charCodeAt(0));

const matches =
  (...patterns: RegExp[]) =>
  ({ text }: Head): boolean =>
    patterns.every((pattern) => pattern.test(text));

const JSON_START = /^\s*[[{]/;
const MARKUP_START = /^\s*<(?:[!?]|html|svg)/i;

const hasKeys = (...keys: string[]): Foreign["is"] =>
  matches(JSON_START, ...keys.map((key) => new RegExp(`"(?:${key})"\\s*:`)));

const compressed = (magic: string, tool: string): Foreign => ({
  is: startsWith(magic),
  what: `a file compressed with ${tool}`,
  hint: `Only gzip is unpacked on the way in. Try: ${tool} -dc FILE | profpipe -`,
});

const archive = (is: Foreign["is"], kind: string): Foreign => ({
  is,
  what: `a ${kind} archive`,
  hint: "Unpack it, and give the capture that is inside.",
});

const program = (is: Foreign["is"]): Foreign => ({
  is,
  what: "a program or a core dump",
  hint: "Give the capture that its profiler wrote; `profpipe formats` says how to get one.",
});

/** These can hold a capture's text as it is, among headers that are no part of it. */
const PACKED: readonly Foreign[] = [
  archive(startsWith("PK\x03\x04"), "zip"),
  archive(startsWith("PK\x05\x06"), "zip"),
  archive(startsWith("7z\xbc\xaf\x27\x1c"), "7z"),
  archive(startsWith("Rar!\x1a\x07"), "RAR"),
  archive(startsWith("\0ustar", 256), "tar"),
  archive(matches(/^07070[127][\dA-Fa-f]{70}/), "cpio"),
  compressed("\xfd7zXZ\0", "xz"),
  compressed("\x28\xb5\x2f\xfd", "zstd"),
  compressed("\x04\x22\x4d\x18", "lz4"),
  { ...compressed("BZh", "bzip2"), is: matches(/^BZh\d1AY&SY/) },
];

export function isPacked(head: Head): boolean {
  return PACKED.some(({ is }) => is(head));
}

/** The first that fits is taken, so the particular comes before the general. */
const FOREIGN: readonly Foreign[] = [
  ...PACKED,
  {
    // The second byte of gzip's mark is no character, and has become whatever stood in for one.
    // eslint-disable-next-line no-control-regex -- the mark is made of control characters
    is: matches(/^\x1f[^\0-\x3e]{1,3}\x08/),
    what: "a gzip file that was damaged by being saved as text",
    hint: "Windows PowerShell's > does that. Save it again with the program's own option, such as curl -o.",
  },
  {
    is: (head) => startsWith("\xff\xfe\0\0")(head) || startsWith("\0\0\xfe\xff")(head),
    what: "text in UTF-32",
    hint: "Convert it first: iconv -f UTF-32 -t UTF-8 FILE | profpipe -",
  },
  program(startsWith("\x7fELF")),
  program(startsWith("\xcf\xfa\xed\xfe")),
  program(startsWith("MZ\x90\0")),
  {
    is: (head) => startsWith("PERFILE2")(head) || startsWith("2ELIFREP")(head),
    what: "a perf.data file of Linux perf",
    hint: `Fold its stacks first: perf script -i FILE | ${FOLD_PERF}`,
  },
  {
    // The words 0, 3 and 0, of 64 or 32 bits.
    is: (head) =>
      [8, 4].some((word) => startsWith(`${"\0".repeat(word)}\x03`.padEnd(3 * word, "\0"))(head)),
    what: "a CPU profile of gperftools",
    hint: "Convert it first: pprof -proto PROGRAM FILE > profile.pb.gz",
  },
  {
    is: startsWith("FLR\0"),
    what: "a Java Flight Recorder file",
    hint: "Convert it to folded stacks with async-profiler's jfrconv -o collapsed.",
  },
  {
    is: startsWith("JAVA PROFILE 1."),
    what: "a Java heap dump (HPROF)",
    hint: "Open it in Eclipse Memory Analyzer or VisualVM.",
  },
  {
    is: startsWith("Nettrace"),
    what: "a .NET trace",
    hint: "Convert it first: dotnet-trace convert --format speedscope FILE",
  },
  {
    is: matches(/^go 1\.\d+ trace\0/),
    what: "a Go execution trace",
    hint: "Take a profile from it: go tool trace -pprof=sched FILE > sched.pb.gz",
  },
  {
    is: (head) => startsWith("HLB")(head) && head.bytes[3] < 0x20,
    what: "a HashLink program",
    hint: "To name the types in a heap dump, give both: profpipe hlmemory.dump --bytecode FILE",
  },
  {
    is: startsWith("7JL"),
    what: "serialized Julia data",
    hint: "Save the profile with Profpipe.jl instead; `profpipe formats julia` says how.",
  },
  {
    is: startsWith("version https://git-lfs"),
    what: "a Git LFS pointer",
    hint: "Fetch the file that it stands for: git lfs pull",
  },
  {
    is: (head) => hasKeys("traceEvents")(head) || hasKeys("ph", "pid|ts")(head),
    what: "a Chrome trace",
    hint: "Open it in speedscope and export it from there, or record a .cpuprofile (node --cpu-prof).",
  },
  {
    is: matches(/^\s*\{[^[]{0,99}"profile"\s*:\s*\{\s*"(?:nodes|head)"/),
    what: "the inspector's whole reply, with a V8 profile inside it",
    hint: `Save only its member "profile", or try: jq '.result.profile // .profile' FILE | profpipe -`,
  },
  {
    is: hasKeys("TotalDuration|Categories", "NodeIds?|Nodes|Functions|SessionStartTime"),
    what: "a Roblox Script Profiler export",
    hint: "Only Luau's own captures are read: the profile.out of luau --profile, and heap dumps.",
  },
  {
    is: matches(MARKUP_START, /MicroProfile/i),
    what: "a MicroProfiler dump, as Roblox exports it",
    hint: "Open it in a browser. For Luau code, give the profile.out of luau --profile.",
  },
  {
    is: hasKeys("meta", "preprocessedProfileVersion|stackTable|markerSchema"),
    what: "a Firefox Profiler file",
    hint: "Open it in the Firefox Profiler.",
  },
  {
    is: matches(/^\s*\{\s*"schema"\s*:\s*\d+\s*,/, /"(?:kind|metrics?|rows)"\s*:/),
    what: "a report that profpipe wrote with --json",
    hint: "Give the capture that it was made from. To keep stacks for later, convert to .pb.gz.",
  },
  {
    is: matches(MARKUP_START, /<svg[\s>]|flame-?graph/i),
    what: "a picture or a page, such as a flame graph",
    hint: "Give the capture or the folded stacks that it was drawn from.",
  },
  {
    is: matches(/^\s*<(?:!doctype html|html)/i),
    what: "a web page",
    hint: "If it was downloaded, the server may have sent an error or a login in place of the capture.",
  },
  {
    is: matches(/^(?:heap profile: |\w+ profile: total \d|--- (?:contention|mutex|heapz))/),
    what: "a pprof profile in the legacy text format",
    hint: "Convert it first: go tool pprof -proto FILE > profile.pb.gz",
  },
  {
    is: matches(/^v8-version,/),
    what: "a V8 log from node --prof",
    hint: "Record with node --cpu-prof, or with: profpipe record -- node app.js",
  },
  {
    is: matches(/^(?:# callgrind format|events: )/m, /^fn=/m),
    what: "a Callgrind profile",
    hint: "Open it in speedscope and export it from there.",
  },
  {
    is: matches(/^(?:desc|cmd): /, /^time_unit: /m),
    what: "the output of Valgrind's massif",
    hint: "A plugin can read it (--plugin); profpipe's examples include one.",
  },
  {
    is: matches(/\d\.\d{6}: /, /^[ \t]{1,32}[\da-f]{1,16} [^\n]{1,500} \([^\n()]{1,500}\)\r?$/m),
    what: "the output of perf script",
    hint: `Fold its stacks first: cat FILE | ${FOLD_PERF}`,
  },
  {
    is: matches(/^(?:\d{4}-\d\d-\d\dT[\d:.]+Z [^\n]*(?:\n|$)){2}/),
    what: "a log with a time before each line",
    hint: "If a capture was printed into it, take the times off: cut -d' ' -f2- FILE | profpipe -",
  },
];

/** Says what a file is that no importer reads, and what to do with it. */
export const identify: Identify = (head) => FOREIGN.find(({ is }) => is(head));
