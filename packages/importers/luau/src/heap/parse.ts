import type { Input, JsonScanner, Output } from "@profpipe/core";
import { CLOSE_OBJECT, COLON, OPEN_OBJECT } from "@profpipe/core/internal";
import { AddressReader } from "./address-reader.js";
import type { Category, Dump, Root } from "./dump.js";
import { parseExtras } from "./extras.js";
import { ObjectParser, wholeNumber } from "./object-parser.js";
import { NameReader } from "./raw-names.js";

/** How Luau itself begins `objects`, and how many bytes show that. */
const [OWN_LAYOUT, LAYOUT_BYTES] = [/^\{\r?\n"\w+":\S/, 32];

/** Fills `dump`. If the input is cut short, `dump` has the objects that were complete. */
export async function parseDump(input: Input, out: Output, dump: Dump): Promise<void> {
  const json = input.json({ firstKeys: ["objects", "roots", "stats", "profpipe"] });
  const names = await json.scan((scanner) => new NameReader(scanner));
  let objects: ObjectParser | undefined;

  async function readObjects(): Promise<void> {
    if (objects) input.fail('the heap dump has "objects" twice');
    const [parser, isFilled] = await json.scan((scanner) => {
      scanner.need(LAYOUT_BYTES);
      names.isOriginal = OWN_LAYOUT.test(scanner.decode(scanner.at, scanner.at + LAYOUT_BYTES));
      return [new ObjectParser(scanner, names, dump), scanner.open(OPEN_OBJECT)] as const;
    });
    objects = parser;
    if (isFilled) await json.scan(() => parser.run());
  }

  await json.members(async (key) => {
    if (key === "objects") await readObjects();
    else if (key === "roots") dump.roots = await json.scan(readRoots);
    else if (key === "stats") await json.scan((scanner) => readStats(scanner, names, dump));
    else if (key === "profpipe")
      dump.extras = parseExtras(await json.value(), (reason) => input.fail(reason));
  });
  if (!objects) input.fail('the heap dump has no "objects"');
  if (objects.unknownField === undefined) return;
  const field = JSON.stringify(objects.unknownField.slice(0, 40));
  out.warn("unknown-field", `objects have a field ${field}; references in it are not followed`);
}

/** Reads a small object in one step. `visit` has to read each member's value. */
function readMembers(scanner: JsonScanner, visit: (key: string) => void): void {
  for (let more = scanner.open(OPEN_OBJECT); more; more = scanner.more(CLOSE_OBJECT)) {
    scanner.string();
    scanner.expect(COLON, '":"');
    visit(scanner.text());
  }
}

function readRoots(scanner: JsonScanner): Root[] {
  const address = new AddressReader(scanner);
  const roots: Root[] = [];
  readMembers(scanner, (name) => {
    address.read(true);
    roots.push({ name, high: address.high, low: address.low });
  });
  return roots;
}

function readStats(scanner: JsonScanner, names: NameReader, dump: Dump): void {
  function readCategory(id: string): void {
    const category: Category = {};
    readMembers(scanner, (key) => {
      if (key === "size") category.size = wholeNumber(scanner);
      else if (key !== "name") scanner.skipValue();
      else {
        names.read(CLOSE_OBJECT);
        category.name = scanner.text();
      }
    });
    // The last one, "none", is only there to spare a trailing comma.
    if (/^\d{1,3}$/.test(id)) dump.categories.set(Number(id), category);
  }
  readMembers(scanner, (key) => {
    if (key === "size") dump.allocatorBytes = wholeNumber(scanner);
    else if (key === "categories") readMembers(scanner, readCategory);
    else scanner.skipValue();
  });
}
