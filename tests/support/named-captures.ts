const lines = (...objects: object[]) => objects.map((each) => `${JSON.stringify(each)}\n`).join("");

/** A field of a protocol buffer: a number below 128, or fewer than 128 bytes. */
function field(number: number, ...parts: (number | Buffer)[]) {
  const [first] = parts;
  if (typeof first === "number") return Buffer.of(number << 3, first);
  const bytes = Buffer.concat(parts as Buffer[]);
  return Buffer.concat([Buffer.of((number << 3) | 2, bytes.length), bytes]);
}

/**
 * Small captures in which `name` stands wherever a user's text can: function, file, type, field,
 * category, section, metric, unit, and a label's key and value. `size` scales them.
 */
export function capturesNamed(name: string, size: number) {
  const items = Array.from({ length: size * 100 }, (_, i) => `0x${(0x1000 + i).toString(16)}`);
  const userdata = { type: "userdata", cat: 1, size: 64, tag: 1, metatable: "0x30" };
  const call = { profile: 0, type: name, size: 8 };
  return {
    stacks: Buffer.concat([
      field(1, field(1, 1), field(2, 1)),
      field(2, field(1, 1), field(1, 2), field(2, size), field(3, field(1, 1), field(2, 1))),
      field(2, field(1, 2), field(2, 5)),
      field(4, field(1, 1), field(4, field(1, 1), field(2, 3))),
      field(4, field(1, 2), field(4, field(1, 2), field(2, 4))),
      field(5, field(1, 1), field(2, 1), field(4, 1)),
      field(5, field(1, 2), field(2, 2), field(4, 1)),
      ...["", name, "main"].map((text) => field(6, Buffer.from(text))),
    ]),
    allocations:
      `alloc ${size} ${name} (${size * 8} bytes)\n\t${name}(${name}:3)\n\t.init(?:1)\n` +
      `dynfield 2 ${name}.${name}\n\t${name}(${name}:4)\n\t.init(?:1)\n`,
    ledger: lines(
      { op: "init", profile: 0, kind: name, name },
      { op: "alloc", ...call, count: size + 1 },
      { op: "dealloc", ...call, count: 1 },
      { op: "report", profile: 0 },
    ),
    heap: lines({
      objects: {
        "0x10": { type: "table", cat: 1, size: 48, pairs: ["0x40", "0x20"] },
        "0x20": { type: "table", cat: 1, size: 48, array: ["0x60", ...items] },
        "0x30": { type: "table", cat: 1, size: 48, pairs: ["0x50", "0x40"] },
        "0x40": { type: "string", cat: 1, size: 32, data: name },
        "0x50": { type: "string", cat: 1, size: 32, data: "__type" },
        "0x60": { type: name, cat: 1, size: 16 },
        ...Object.fromEntries(items.map((address) => [address, userdata])),
      },
      roots: { registry: "0x10", [name]: "0x30" },
      stats: { size: 1e6, categories: { 1: { name, size: 1e6 } } },
    }),
  };
}
