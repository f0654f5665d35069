import { describe, expect, test } from "vitest";
import { redactFile, redactSource, redactUrls } from "./urls.js";

const withoutDigest = (text: string) => text.replace(/…[\da-f]{8}/g, "…");

describe.each([
  [redactFile, "https://ada:hunter2@host/app.js?key=hunter2", "https://host/app.js?…"],
  [redactFile, "https://hunter2@host/", "https://host/"],
  [redactFile, "https://ada:hun@ter2@host/npm/@scope/a.js", "https://host/npm/@scope/a.js"],
  [redactFile, "http://host/#access_token=hunter2", "http://host/#…"],
  [redactFile, "app://host/a b?name=Ada hunter2", "app://host/a b?…"],
  [redactFile, "/app/a.mjs?hunter2", "/app/a.mjs?…"],
  [redactFile, "script?key=hunter2", "script?…"],
  [redactFile, 'data:text/javascript,const key = "hunter2";\nrun()', "data:…"],
  [redactFile, "DATA:;base64,aHVudGVyMg==", "DATA:…"],
  [redactFile, "javascript:login('hunter2')", "javascript:…"],
  [redactUrls, "spin (https://host/a.js?key=hunter2:3:14)", "spin (https://host/a.js?…:3:14)"],
  [redactUrls, "spin data:text/javascript,f('a b', hunter2):1:2", "spin data:…:1:2"],
  [redactUrls, "GET /users?key=hunter2 failed", "GET /users?… failed"],
  [redactUrls, "postgres://ada:hunter/2#@db/shop", "postgres://db/shop"],
  [redactUrls, "postgres://db/shop?user=ada&password=hunter2", "postgres://db/shop?…"],
  [redactUrls, "cannot open /srv/http:/ada:hunter2@host/a", "cannot open /srv/http:/host/a"],
  [redactUrls, "http://a/?hunter2, and http://b/#hunter2.", "http://a/?…, and http://b/#…."],
  [redactSource, "http://ada:hunter2@host/profile?seconds=30", "http://host/profile?…"],
])("%# %2$s", (redact, given, expected) => {
  test("loses what is private", () => expect(withoutDigest(redact(given))).toBe(expected));
  test("loses nothing more the second time", () =>
    expect(redact(redact(given))).toBe(redact(given)));
});

test.each([
  ...["?", "???", "[C]", "/src/C#/Main.cs", "\\\\?\\C:\\app\\a.js", "node:fs", "wasm://wasm/00a1"],
  ...["http://localhost:5173/@vite/client", "http://[::1]:3000/@fs/a.js", "file://C:/a/@b/c.js"],
  ...["webpack://@scope/app/./a.ts", "/go/pkg/mod/x@v1.2.3/a.go", "npm:lodash@4.17.21", "data:"],
  ...["metadata::read", "data::Row::new", "#12#13", "Array#empty?", "?f@@YAXXZ", "ArrayList(?u8)"],
])("%s is no URL with something to hide", (text) => {
  expect([redactFile(text), redactUrls(text)]).toEqual([text, text]);
});

test.each(["store:/ci/builds?branch=main", "clickhouse://host/db?last=1", "/tmp/heap?debug=1"])(
  "the input %s keeps its name",
  (source) => expect(redactSource(source)).toBe(source),
);

test("the digest is FNV-1a, as its authors publish it for `foobar` and `a`", () => {
  expect(["a.js?foobar", "a.js?a"].map(redactFile)).toEqual(["a.js?…bf9cf968", "a.js?…e40c292c"]);
});
