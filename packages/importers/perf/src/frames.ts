import { type FrameInit, scriptPath } from "@profpipe/core";
import type { Call } from "./lines.js";

export type Mode = "user" | "kernel" | "jit";

/** A frame, and the kind of code that it is. */
export interface Site extends FrameInit {
  readonly mode: Mode;
  /** The file of its line. */
  readonly source?: string;
}

export const UNKNOWN = "[unknown]";

const KERNEL =
  /^\[(?!unknown\]|vdso|vsyscall|vectors|anon|heap|stack|JIT|jit)|vmlinu[xz][^/]{0,99}$|\.ko(?:\.\w+)?$|^bpf_prog_/;
/** Their names have the process's id, which would keep two runs from being compared. */
const JIT = /(?:^|\/)(?:perf-\d+\.map|jitted-\d+-\d+\.so)$/;

/** V8 marks each tier with a sign, and `o` marks code for a loop that is running. All are one function. */
const SCRIPT =
  /^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):(?:o?[+*]|[~^])?'?(.*?):(\d+)(?::(\d+))?$/;
const WASM_TIER = /(?<=^JS:.{1,999}-\d{1,9})-(?:liftoff|turbofan)$/;
const PATH = / (?=\/|[a-z][a-z-]+:\S|[A-Z]:\\)| (?=\S*$)/;

const RUST_HASH = /::h[\da-f]{16}$/;
const RUST_SIGNS = { SP: "@", BP: "*", RF: "&", LT: "<", GT: ">", LP: "(", RP: ")", C: "," };

/** Some builds of perf demangle Rust as C++, which leaves Rust's escapes and a hash that differs in each build. */
function rustName(symbol: string): string {
  return symbol
    .replace(RUST_HASH, "")
    .replace(/(?<=^|::)_(?=\$)/g, "")
    .replaceAll("..", "::")
    .replace(
      /\$(?:u([\da-f]{2,4})|(SP|BP|RF|LT|GT|LP|RP|C))\$/g,
      (_, code?: string, sign?: keyof typeof RUST_SIGNS) =>
        sign ? RUST_SIGNS[sign] : String.fromCharCode(Number(`0x${code}`)),
    );
}

/** Outermost first. Only Java's agent puts several in one call. */
export function framesOfCall({ address, symbol, inlined, file, line }: Call, dso: string): Site[] {
  const name = RUST_HASH.test(symbol) ? rustName(symbol) : symbol || UNKNOWN;
  const script = SCRIPT.exec(name);
  if (script) {
    const [, text, line, column = 0] = script;
    const at = PATH.exec(text)?.index ?? text.length;
    const place = {
      file: scriptPath(text.slice(at + 1)),
      line: Number(line),
      column: Number(column),
    };
    return [{ mode: "jit", func: { name: text.slice(0, at), ...place } }];
  }
  if (JIT.test(dso)) {
    const names = /^L[^ ]*[;:]/.test(name) ? name.split("->") : [name.replace(WASM_TIER, "")];
    return names.map((name, i) => ({
      mode: "jit",
      func: { name, file: "[jit]" },
      inlined: inlined || i > 0,
    }));
  }
  const isKernel = KERNEL.test(dso) || (/^ffff[\da-f]{12}$/.test(address) && !dso.startsWith("[v"));
  const program = dso === UNKNOWN ? "" : dso.replace(/ \(deleted\)$/, "");
  const func = { name, file: program || (isKernel ? "[kernel.kallsyms]" : "") };
  return [{ mode: isKernel ? "kernel" : "user", func, source: file, line, inlined }];
}

/**
 * The source file of each function. Unless perf names inlined calls, the lines of one function are in
 * many files. The function stays whole, in the file of its first instruction that was seen.
 */
export class Sources {
  readonly #first = new Map<string, { address: string; source: string }>();

  note({ func, source, inlined }: Site, call: Call): void {
    if (source === undefined || inlined) return;
    const [key, address] = [`${func.name} ${func.file}`, call.address.padStart(16, "0")];
    if (address < (this.#first.get(key)?.address ?? "g")) this.#first.set(key, { address, source });
  }

  frameOf({ func, source, line, inlined }: Site): FrameInit {
    const own = this.#first.get(`${func.name} ${func.file}`)?.source;
    const file = (inlined ? (source ?? own) : own) ?? func.file;
    return { func: { ...func, file }, line: source === file ? line : 0, inlined };
  }
}
