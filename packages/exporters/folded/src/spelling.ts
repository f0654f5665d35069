import { printable, ProfpipeError } from "@profpipe/core";

const FULLWIDTH_SEMICOLON = "\uff1b";

/**
 * The format has no escapes, so what would break a line becomes something that reads alike in a
 * flame graph.
 */
export function escapeName(name: string): string {
  const escaped = printable(name)
    .trim()
    .replaceAll(";", FULLWIDTH_SEMICOLON)
    // `worker 1` would pass for a name and a weight,
    .replace(/\s(?=[-+]?\.?\d[\d.]*(?:e[-+]?\d+)?$)/i, "_")
    // `# x` for a comment,
    .replace(/^(#|\/\/)(?:\s|$)/, "$1_")
    // and `Total:` for a line of console text.
    .replace(/^[\w ]+[:=]$/, "$&_");
  return escaped || "_";
}

/** Every digit, and never an exponent, which the flame graph scripts do not read. */
export function formatWeight(weight: number): string {
  if (!Number.isFinite(weight)) {
    throw new ProfpipeError("unwritable", `a stack has the weight ${weight}`);
  }
  const [mantissa, exponent] = String(Math.abs(weight)).split("e") as [string, string?];
  if (exponent === undefined) return String(weight);
  if (Number(exponent) > 0) return BigInt(weight).toString();
  const zeros = "0".repeat(-Number(exponent) - 1);
  return `${weight < 0 ? "-" : ""}0.${zeros}${mantissa.replace(".", "")}`;
}
