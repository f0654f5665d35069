import { expect, it } from "vitest";
import { linkIn } from "./link.js";

it.each([
  "//#  sourceMappingURL=a.map",
  "//@\tsourceMappingURL=a.map  \r\n",
  "//#sourceMappingURL=a.map\r// end",
  "/*#  sourceMappingURL=a.map */ /* end */",
  "//# sourceMappingURL=a.map\n/* A licence,\n   at length. */\n//# debugId=1\n",
  "//# sourceMappingURL=a.map /* end */",
  "//# sourceMappingURL=old.map\n//# sourceMappingURL=a.map",
  "//# sourceMappingURL=a.map\n// Keep sourceMappingURL=… last.",
])("finds the link in %j", (end) => {
  expect(linkIn(`run();${end}`)).toBe("a.map");
});

it.each([
  "//# sourceMappingURL=a.map\n/* end */ run();",
  "/*# sourceMappingURL=a.map */ run();",
  "/*# sourceMappingURL=a.map",
  'log("//# sourceMappingURL=a.map");',
  "log(`\n//# sourceMappingURL=a.map\n`);",
  "//# sourceMappingURL=",
])("finds none in %j", (end) => {
  expect(linkIn(`run();${end}`)).toBeUndefined();
});
