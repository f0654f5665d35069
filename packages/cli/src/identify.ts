import type { Identify } from "@profpipe/core";

export const identify: Identify = ({ text }) =>
  text.startsWith("PK\x03\x04") ? { what: "a zip archive", hint: "Unpack it first." } : undefined;
