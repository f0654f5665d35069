import { expect, it } from "vitest";
import { parseAddress, parseTime } from "./address.js";

it("splits an address into the place, the labels and the bounds", () => {
  const { place, selection } = parseAddress("builds?os=mac&os=linux&last=3&since=2026-03-01");
  expect(place).toBe("builds");
  expect(selection).toEqual({
    labels: { os: ["mac", "linux"] },
    last: 3,
    since: new Date(Date.UTC(2026, 2, 1)),
  });
});

it("takes a plus both as typed and as a URL's space", () => {
  expect(parseAddress("builds?v=1+2").selection.labels).toEqual({ v: ["1+2", "1 2"] });
});

it.each([
  ["2026-03-01T14:30", Date.UTC(2026, 2, 1, 14, 30)],
  ["2026-03-01 14:30+02:00", Date.UTC(2026, 2, 1, 12, 30)],
])("reads the time %s", (text, time) => expect(parseTime(text, "since=")).toEqual(new Date(time)));

it.each([
  ["since=2026-02-30", "since= takes a time"],
  ["since=3m", "since= takes a time"],
  ["last=0", "last= takes a whole number above 0"],
  ["last=1&last=2", "last= is given twice"],
])("refuses %s", (query, message) =>
  expect(() => parseAddress(`builds?${query}`)).toThrow(message),
);
