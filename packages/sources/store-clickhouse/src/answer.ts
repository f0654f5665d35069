// Reads a server's answer. A statement can fail after the status 200 and some rows have been sent.
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";

export type Json = Readonly<Record<string, unknown>>;

/** An exception of the server's, with its whole text. */
export class ServerError extends Error {
  readonly number: number;

  constructor(number: number, text: string) {
    super(text);
    this.number = number;
  }
}

const EXCEPTION = /Code: (\d+)[.,] [^]*/;
/** The ending of an exception in the middle of an answer, and stack traces. */
const TRAILER = /\n\d+ \w+\r\n__exception__[^]*|,? Stack trace[^]*/;
const WRAPPING = /Code: \d+(, e\.displayText\(\) =|\.) |DB::\w*Exception: |, e\.what\(\) = \S+/g;
/** Of a page that is not ClickHouse's. */
const MOST_SHOWN = 400;

/** The rows of an answer in the format JSONEachRow. */
export async function readRows(stream: Readable, isSuccess: boolean): Promise<Json[]> {
  const chunks: Buffer[] = [];
  stream.on("data", (chunk: Buffer) => chunks.push(chunk));
  // Newer servers break the connection after an exception, whose text is then the better reason.
  const broken = await finished(stream).catch((error: Error) => error);
  const body = Buffer.concat(chunks);

  const rows: Json[] = [];
  for (let at = 0; at < body.length;) {
    const end = body.indexOf("\n", at) + 1 || body.length;
    // The setting output_format_json_array_of_rows puts brackets and commas around the rows.
    const line = body
      .toString("utf8", at, end)
      .trim()
      .replace(/^[[\]]$|,$/, "");
    const row = parseRow(line);
    if (typeof row?.exception === "string") throw errorOf(row.exception);
    if (row) rows.push(row);
    else if (line) throw errorOf(body.toString("utf8", at), broken);
    at = end;
  }
  if (broken) throw broken;
  if (!isSuccess) throw new Error("the request was refused, with no reason given");
  return rows;
}

function parseRow(line: string): Json | undefined {
  try {
    return line.startsWith("{") ? (JSON.parse(line) as Json) : undefined;
  } catch {
    return undefined;
  }
}

function errorOf(text: string, broken?: Error | void): Error {
  const [exception, number] = EXCEPTION.exec(text) ?? [];
  if (exception) {
    return new ServerError(Number(number), exception.replace(TRAILER, "").replace(WRAPPING, ""));
  }
  return (
    broken ?? new Error(text.startsWith("{") ? "the answer ends in the middle of a row" : text)
  );
}

/** An error's text on one line, without secrets or the long lists of ids that a statement has. */
export function reasonOf(error: NodeJS.ErrnoException, secrets: readonly string[]): string {
  const text = secrets
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), error.message || String(error.code))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replace(/(?:\d+, ?){20,}/g, "…, ")
    .trim();
  return text.slice(0, error instanceof ServerError ? Infinity : MOST_SHOWN).replace(/\.$/, "");
}
