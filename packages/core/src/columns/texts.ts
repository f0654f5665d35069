/** Many short texts as one, since a million strings are slow to hand over and few are looked at. */
export interface TextColumn {
  readonly joined: string;
  readonly ends: Uint32Array;
}

export function textColumnOf(texts: readonly string[]): TextColumn {
  let end = 0;
  const ends = new Uint32Array(texts.length).map((_, i) => (end += texts[i].length));
  return { joined: texts.join(""), ends };
}

export function textAt({ joined, ends }: TextColumn, index: number): string {
  return joined.slice(index > 0 ? ends[index - 1] : 0, ends[index]);
}
