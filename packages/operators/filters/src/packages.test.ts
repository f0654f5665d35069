import { metrics } from "@profpipe/core";
import { emit, parseStack } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { expect, it } from "vitest";
import { installedPackageOf } from "./package-names.js";
import { labelPackages } from "./packages.js";

it.each([
  ["/srv/app/node_modules/zod/v4/core.js", "zod"],
  ["../node_modules/@fastify/ajv-compiler/index.js", "@fastify/ajv-compiler"],
  ["/srv/node_modules/a/node_modules/b/index.js", "b"],
  ["/srv/node_modules/.pnpm/@scope+a@1.0.0_b@2/node_modules/@scope/a/lib/x.js", "@scope/a"],
  ["/srv/.yarn/cache/ms-npm-2.1.3-81ff.zip/node_modules/ms/index.js", "ms"],
  ["/depot/packages/JSON/93Ea8/src/Parser.jl", "JSON"],
  ["/usr/lib/haxe/lib/heaps/2,0,0/h2d/Scene.hx", "heaps"],
  [".haxelib/thx,core/0,44,0/src/thx/Arrays.hx", "thx.core"],
  ["ReplicatedStorage.Packages._Index.evaera_promise@4.0.0.promise.lib", "evaera/promise"],
  ["./Packages/_Index/sleitnick_signal@2.0.1/signal/init.luau", "sleitnick/signal"],
  ["./luau_packages/.pesde/pesde+hello/1.0.2/hello/init.luau", "pesde/hello"],
  ["/go/pkg/mod/github.com/!burnt!sushi/toml@v1.3.2/lex.go", "github.com/BurntSushi/toml"],
  ["golang.org/x/net@v0.17.0/http2/server.go", "golang.org/x/net"],
  ["/cache/zig/p/clap-0.10.0-oBajB434AQBD/clap.zig", "clap"],
  ["/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.22.0.linux-amd64/src/runtime/proc.go", undefined],
  ["/srv/packages/shop/src/cart.ts", undefined],
  ["/srv/node_modules/.cache/x.js", undefined],
])("finds in %s the package %s", (path, name) => {
  expect(installedPackageOf(path)).toBe(name);
});

it("charges what the runtime does to whoever asked for it", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    for (const stack of [
      "main@app.js;parse@node_modules/a/x.js;read@node:fs",
      "main@app.js;each@node_modules/a/x.js;visit@app.js",
      "main@app.js;(loading b);wrapSafe@node:loader",
      "(loading own modules);compile@node:loader",
      "tick@node:timers",
    ])
      capture.sample({ stack: parseStack(out, stack), values: [1] });
  });
  const labelled = await lastValueFrom(events.pipe(labelPackages(), toArray()));
  expect(labelled.map(({ labels }) => labels.package)).toEqual([
    "a",
    "(your code)",
    "b",
    "(your code)",
    "(runtime)",
  ]);
});
