import type { Head, Importer } from "@profpipe/core";
import type { Finding } from "../failures.js";
import type { Trial } from "./run.js";

/** What `read` shows to `detect`: first this much and, if no importer is sure, then that much. */
const HEAD_SIZES = [2 ** 16, 2 ** 22];

const STRANGERS = [
  ["an empty file", ""],
  ["prose", "Dear reader,\n\nthis is a letter and not a profile.\n"],
  ["a package.json", '{"name": "app", "version": "1.0.0", "files": []}\n'],
  ["a JSON array", '[{"id": 1}, {"id": 2}]\n'],
  ["a CSV file", "city,people\nOslo,717710\nBergen,291940\n"],
  ["a web page", "<!doctype html>\n<title>Not found</title>\n"],
  ["a file of zeros", "\0".repeat(256)],
  ["a program", "\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0\x01\0\0\0"],
] as const;

function headOf(bytes: Uint8Array, size = Infinity): Head {
  const start = bytes.slice(0, size);
  return { bytes: start, text: new TextDecoder().decode(start), complete: bytes.length <= size };
}

/** The verdict, or else what went wrong. */
function judge(importer: Importer, head: Head): boolean | "maybe" | { fault: string } {
  try {
    const [verdict, again]: unknown[] = [importer.detect(head), importer.detect(head)];
    if (typeof verdict !== "boolean" && verdict !== "maybe") {
      return {
        fault: `the result ${verdict instanceof Promise ? "Promise" : JSON.stringify(verdict)}`,
      };
    }
    return verdict === again ? verdict : { fault: `${verdict}, and then ${String(again)}` };
  } catch (error) {
    return { fault: String(error) };
  }
}

function misbehaves(what: string, got: string): Finding {
  return {
    did: `Called detect() twice with ${what}.`,
    expected: 'true, false or "maybe", and the same both times',
    got,
    fix: "detect() sees every kind of file, and only its beginning. It must not throw (as JSON.parse does), be async, or test with a /g pattern.",
  };
}

export function checkRecognises({ importer, name, bytes }: Trial): Finding {
  const verdicts = HEAD_SIZES.map((size) => judge(importer, headOf(bytes, size)));
  const half = judge(importer, headOf(bytes, Math.min(bytes.length >> 1, HEAD_SIZES[0])));
  for (const verdict of [...verdicts, half]) {
    if (typeof verdict === "object") return misbehaves(`the beginning of ${name}`, verdict.fault);
  }
  // An empty file has nothing to be recognised by.
  if (bytes.length === 0 || verdicts.some(Boolean)) return undefined;
  return {
    did: `Called detect() with the beginning of ${name}.`,
    expected: 'true or "maybe"',
    got: "false",
    fix: "Look in head.text or head.bytes for something that every file of the format has near its start.",
  };
}

export function checkRejects(
  importer: Importer,
  others: readonly Pick<Trial, "name" | "bytes">[],
): Finding {
  const encoder = new TextEncoder();
  const strangers = STRANGERS.map(([name, text]) => ({ name, bytes: encoder.encode(text) }));
  for (const { name, bytes } of [...strangers, ...others]) {
    const verdict = judge(importer, headOf(bytes, HEAD_SIZES[0]));
    if (typeof verdict === "object") return misbehaves(name, verdict.fault);
    if (verdict !== true) continue;
    return {
      did: `Called detect() with ${name}, which is not in this format.`,
      expected: 'false or "maybe"',
      got: "true",
      fix: 'Look for something that only this format has. If there is nothing, return "maybe", which loses to an importer that is sure.',
    };
  }
  return undefined;
}
