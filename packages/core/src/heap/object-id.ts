/** `1234`, `@1234`, `0x55accdc74aa0`, or an address as Windows prints it. */
export function isObjectId(word: string): boolean {
  return /^(?:@?\d+|0x[\da-f]+|(?=.*\d)[\da-f]{8,})$/i.test(word);
}
