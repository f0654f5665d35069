import { expect, it } from "vitest";
import { Script } from "./script.js";

const script = new Script("class Cart extends Base{items=[]}\nconst cart={items:[]}");
const namelessAt = (line, column) => ({ name: "", file: "app.js", line, column });

it("has a nameless function where the body of a class begins, but not where an object does", () => {
  expect(script.has(namelessAt(1, "class Cart extends Base{".length + 1))).toBe(true);
  expect(script.has(namelessAt(2, "const cart={".length + 1))).toBe(false);
});

it("has a function of a class's name at its first field, but not one of another name", () => {
  const field = namelessAt(1, "class Cart extends Base{".length + 1);
  expect([script.has({ ...field, name: "Cart" }), script.has({ ...field, name: "Shop" })]).toEqual([
    true,
    false,
  ]);
});
