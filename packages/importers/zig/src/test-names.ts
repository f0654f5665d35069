/** `zig test` prints `1/2 NAME...` before it runs a test, and `zig build test` quotes the name. */
const BEGINS = [/^\d+\/\d+ (.+?)\.\.\.(?!\.)/, /^error: '(.+?)' (?:leaked|failed|logged errors)\b/];
const ENDS = /^(?:All \d+ tests passed|\d+ passed; |Build Summary: |error: while executing test)/;

/** The test that the output belongs to after this line, given the one before it. */
export function testAfter(line: string, current: string | undefined): string | undefined {
  if (ENDS.test(line)) return undefined;
  return BEGINS.map((start) => start.exec(line)?.[1]).find(Boolean) ?? current;
}
