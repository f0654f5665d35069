import type { BinaryReader, Head, Input } from "@profpipe/core";

export function startsWith({ bytes }: Pick<Head, "bytes">, magic: string): boolean {
  return [...magic].every((letter, i) => bytes[i] === letter.charCodeAt(0));
}

/** Reads the letters that a file begins with. */
export async function expectMagic(
  input: Input,
  reader: BinaryReader,
  magic: string,
  what: string,
): Promise<void> {
  await reader.has(magic.length);
  const bytes = reader.bytes(Math.min(magic.length, reader.available));
  if (!startsWith({ bytes }, magic.slice(0, bytes.length))) {
    input.fail(`expected ${what}, which begins with "${magic}"`, { position: { offset: 0 } });
  }
}

/** Reads a 32-bit count of the records that follow. */
export async function readCount(input: Input, reader: BinaryReader, what: string): Promise<number> {
  await reader.need(4, `the number of ${what}`);
  const count = reader.i32();
  if (count < 0) input.fail(`the number of ${what} is negative`);
  input.checkLimit("declaredCount", count);
  return count;
}
