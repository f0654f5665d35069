// A file's checksum is the last value in its Parquet footer, where other readers pass over it.
// It covers every other byte and the file's place in the store, so a swapped file fails too.
import { createHash } from "node:crypto";

const KEY = "profpipe.sha256";
const DIGITS = 64;
/** A field's header and a length stand between the key and its value. */
const GAP = 2;

/** The entry that {@link fillChecksum} fills in. */
export const BLANK_CHECKSUM: { key: string; value: string } = {
  key: KEY,
  value: "0".repeat(DIGITS),
};

export function fillChecksum(bytes: Buffer, place: string): Buffer {
  const { at, checksum } = checksumOf(bytes, place);
  bytes.write(checksum, at, "latin1");
  return bytes;
}

export function verifyChecksum(bytes: Buffer, place: string): void {
  const { at, checksum } = checksumOf(bytes, place);
  if (bytes.toString("latin1", at, at + DIGITS) !== checksum) {
    throw new Error("its checksum does not match");
  }
}

function checksumOf(bytes: Buffer, place: string): { at: number; checksum: string } {
  const key = bytes.lastIndexOf(KEY);
  if (key < 0) throw new Error("its checksum is gone");
  const at = key + KEY.length + GAP;
  const hash = createHash("sha256").update(place);
  hash.update(bytes.subarray(0, at)).update(bytes.subarray(at + DIGITS));
  return { at, checksum: hash.digest("hex") };
}
