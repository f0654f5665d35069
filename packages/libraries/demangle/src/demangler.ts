import { isMangled } from "@profpipe/core";

/** Node.js has it too, but only the browser's types say so. */
declare const WebAssembly: {
  instantiate(
    bytes: Uint8Array,
    imports: object,
  ): Promise<{ instance: { exports: Record<string, unknown> } }>;
};

let loading: Promise<(name: string) => string> | undefined;

/**
 * Loads a function that demangles C++ and Rust names, without their parameters, as perf and pprof
 * show them. It leaves any other name as it is.
 *
 * @example
 * ```ts
 * read("perf.txt", perfScript({ demangler }));
 * (await demangler())("_ZN4game5World4stepEf"); // game::World::step
 * ```
 */
export function demangler(): Promise<(name: string) => string> {
  return (loading ??= load());
}

async function load(): Promise<(name: string) => string> {
  const [glue, { base64 }] = await Promise.all([
    import("gecko-profiler-demangle/index_bg.js"),
    import("./generated/wasm.js"),
  ]);
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const { instance } = await WebAssembly.instantiate(bytes, { "./index_bg.js": glue });
  glue.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();

  return (name) => {
    if (!isMangled(name)) return name;
    const [symbol, version = ""] = name.split(/(@.*)/s);
    let readable: string;
    try {
      readable = glue.demangle_any(symbol);
    } catch {
      return name;
    }
    // For a name that it cannot read, the library only drops an underscore.
    if (symbol.replace(/^_/, "") === readable || symbol === readable) return name;
    return (/^__?R/.test(name) ? readable : withoutParameters(readable)) + version;
  };
}

/** `Foo::operator()(int) const [clone .cold]` is `Foo::operator()`. */
function withoutParameters(name: string): string {
  const close = name.lastIndexOf(")");
  if (close < 0 || !/^(?: (?:const|volatile|&&?|\[clone [^\]]*\]))*$/.test(name.slice(close + 1)))
    return name;
  for (let at = close, depth = 0; at > 0; at--) {
    depth += Number(name[at] === ")") - Number(name[at] === "(");
    if (depth === 0) return name.slice(0, at);
  }
  return name;
}
