import type { Runtime } from "@profpipe/core";

const LIBRARY = [
  // The kernel, code without a source, and the system's programs and libraries.
  /^\[|^\/(?:usr\/)?(?:lib|lib64|s?bin)\/|vmlinu[xz][^/]{0,99}$|^bpf_prog_/,
  // With source lines, the system's libraries have the relative paths of their own build.
  /^\.\.?\/(?:csu|elf|nptl|malloc|string|stdlib|stdio-common|libio|io|misc|math|sysdeps)\//,
  // Node.js, and the standard libraries of Zig and Rust.
  /^node:|\/node$|\/lib\/(?:zig|std|compiler_rt)\/|^\/rustc\/|\/\.cargo\/(?:registry|git)\//,
];

export const runtime: Runtime = { isLibrary: (path) => LIBRARY.some((each) => each.test(path)) };
