import { isProfpipeError, ProfpipeError, type Wording } from "@profpipe/core";

const HOW_TO_MEND: Wording = (spell) =>
  "Copy it from a backup, or add its captures again. " +
  `If they are gone for good, compact the store and drop what is damaged (${spell("dropDamaged")}).`;

/** A file of a store that is not as it was written. */
export class DamagedFile extends ProfpipeError {
  /** @param fault - Such as "is missing". */
  constructor(path: string, fault: string, hint: Wording = HOW_TO_MEND) {
    super("malformed", `this file of the store ${fault}`, { source: path, hint });
  }
}

/** Puts the failure of a decoder down to its file. */
export async function decoding<T>(path: string, decode: () => T | Promise<T>): Promise<T> {
  try {
    return await decode();
  } catch (error) {
    if (isProfpipeError(error)) throw error;
    // The message of JSON.parse quotes the text, which may be a label.
    const why = error instanceof SyntaxError ? "it has broken JSON" : (error as Error).message;
    throw new DamagedFile(path, `is damaged: ${why}`);
  }
}

/** For `catch`: gives damage as a value, and rethrows any other error. */
export function asDamage(error: unknown): DamagedFile {
  if (error instanceof DamagedFile) return error;
  throw error;
}
