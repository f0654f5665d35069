// The code that LLVM compiled, from the file that it writes for Linux perf.
import { CodeMap, type CodeRange } from "./code-map.js";

const [CODE_LOAD, DEBUG_INFO] = [0, 2];
const RECORD_HEADER = 16;
/** LLVM adds the size of the header that perf puts before each function. */
const ELF_HEADER = 0x40;

export interface JitCode extends CodeRange {
  readonly name: string;
  /** In order of their addresses. Those of inlined code have its file. */
  readonly lines: readonly { address: number; line: number; file: string }[];
}

export function readJitDump(bytes: Buffer): CodeMap<JitCode> {
  const code = new CodeMap<JitCode>();
  const u64 = (at: number): number => Number(bytes.readBigUInt64LE(at));
  const textAt = (at: number): string => bytes.toString("utf8", at, bytes.indexOf(0, at));
  let lines: JitCode["lines"][number][] = [];
  let record = bytes.length < RECORD_HEADER ? Infinity : bytes.readUInt32LE(8);
  while (record + RECORD_HEADER <= bytes.length) {
    const [kind, size] = [bytes.readUInt32LE(record), bytes.readUInt32LE(record + 4)];
    const [body, end] = [record + RECORD_HEADER, record + size];
    if (size < RECORD_HEADER || end > bytes.length) break;
    if (kind === CODE_LOAD) {
      code.add({ start: u64(body + 16), size: u64(body + 24), name: textAt(body + 40), lines });
      lines = [];
    }
    for (let at = body + 16; kind === DEBUG_INFO && lines.length < u64(body + 8);) {
      const isSameFile = bytes[at + 16] === 0xff;
      const file = isSameFile ? lines[lines.length - 1].file : textAt(at + 16);
      lines.push({ address: u64(at) - ELF_HEADER, line: bytes.readUInt32LE(at + 8), file });
      at = bytes.indexOf(0, at + 16) + 1;
    }
    record = end;
  }
  return code;
}
