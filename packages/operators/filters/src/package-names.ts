// Package managers have folders of their own, which keep their look in any format and in a store.
import { npmPackageOf } from "@profpipe/core/internal";

type Rule = readonly [folder: RegExp, nameOf?: (found: string) => string];

const RULES: readonly Rule[] = [
  // Julia: DEPOT/packages/NAME/SLUG/src
  [/\/packages\/(\w+)\/[A-Za-z0-9]{4,5}\/(?:src|ext)\/.*\.jl$/],
  // haxelib and lix write a name's dots as commas.
  [
    /(?:^|\/)(?:\.?haxelib|haxe\/lib|haxe_libraries)\/([^/]+)\/.*\.hx$/,
    (name) => name.replaceAll(",", "."),
  ],
  // Wally: Packages/_Index/SCOPE_NAME@VERSION, with dots in Roblox
  [/Packages[./]_Index[./]([^/@]+)@/, (name) => name.replace("_", "/")],
  // pesde: .pesde/SCOPE+NAME/VERSION
  [/\.pesde[./]([^./]+)[./]/, (name) => name.replace("+", "/")],
  // Go's cache writes a capital as ! and the letter. The toolchain may be a module too.
  [
    /(?:\/pkg\/mod\/|^)(?!golang\.org\/toolchain@)([\w-]+\.[\w.-]+\/[^@]+)@v\d[^/]*\/.*\.(?:go|s)$/,
    (name) => name.replace(/!([a-z])/g, (_, letter: string) => letter.toUpperCase()),
  ],
  [/(?:^|\/)vendor\/((?:github\.com|gitlab\.com|bitbucket\.org)\/[^/]+\/[^/]+)\/.*\.go$/],
  // Zig: NAME-VERSION-HASH or, before 0.14, only a hash
  [/\/(?:zig\/p|zig-pkg)\/(\w+)[^/]*\/.*\.zig$/],
  [/\/\.cargo\/registry\/src\/[^/]+\/([\w-]+?)-\d+\.\d/],
  [/\/(?:site|dist)-packages\/(\w+)/],
];

/** @param path - With forward slashes. */
export function installedPackageOf(path: string): string | undefined {
  for (const [folder, nameOf] of RULES) {
    const found = folder.exec(path)?.[1];
    if (found !== undefined) return nameOf?.(found) ?? found;
  }
  return npmPackageOf(path);
}
