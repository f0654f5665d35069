import { expect, it } from "vitest";
import { parseServer } from "./address.js";

it.each([
  ["clickhouse://localhost/builds", "http://localhost:8123", ""],
  ["clickhouses://localhost/builds/", "https://localhost:8443", ""],
  ["clickhouse://c%40i@localhost:9/builds?last=1", "http://localhost:9", "c@i"],
])("reads %s", (address, url, user) => {
  expect(parseServer(address)).toEqual({ url, user, database: "builds" });
});

it.each([
  ["clickhouse://ci:hunter2@localhost/builds", "must not hold a password"],
  ["clickhouse://localhost/builds?password=hunter2", "must not hold a password"],
  ["clickhouse://ci:hunter2/@localhost/builds", "no address of a ClickHouse database"],
])("refuses %s, and does not repeat the password", (address, message) => {
  expect(() => parseServer(address)).toThrow(message);
  expect(() => parseServer(address)).not.toThrow("hunter2");
});
