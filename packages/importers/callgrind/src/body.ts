// The lines of a part that follow its header. Each of them builds on those before it.
import { checkMemory, type Input } from "@profpipe/core";
import type { Place, Routine } from "./part.js";

type Numbered = Routine & { readonly id: number };
type Kind = keyof Routine;
const KINDS: Readonly<Record<string, Kind>> = {
  ...{ ob: "object", cob: "object", fn: "name", cfn: "name", jfn: "name" },
  ...{ fl: "file", fi: "file", fe: "file", cfi: "file", cfl: "file", jfi: "file" },
};
const UNKNOWN = "???";

export class Body {
  readonly #input: Input;
  /** A number that stands for a name does so until the file ends. */
  readonly #names: Record<Kind, Map<string, string>> = {
    object: new Map(),
    file: new Map(),
    name: new Map(),
  };
  readonly #routines = new Map<string, Numbered>();
  readonly #places = new Map<string, Place>();

  #layout = { positions: 1, line: 0, address: -1, events: 0, isValgrinds: false };
  #position: number[] = [];
  #current = { object: "", file: "", name: undefined as string | undefined };
  #routine: Numbered | undefined;
  #lineFile = "";
  #target: Partial<Record<Kind, string>> = {};
  #callee: Numbered | undefined;
  /** The count of the `calls=` line that the next cost belongs to. */
  #calls: number | undefined;
  #last: Place | undefined;

  constructor(input: Input) {
    this.#input = input;
  }

  get isWithinCall(): boolean {
    return this.#calls !== undefined;
  }

  begin(positions: readonly string[], events: number, isValgrinds: boolean): void {
    const [line, address] = [positions.indexOf("line"), positions.indexOf("instr")];
    this.#layout = { positions: positions.length, line, address, events, isValgrinds };
    this.#position = positions.map(() => 0);
  }

  /** The sum of each event over the part so far. */
  totals(): number[] {
    const own = [...this.#places.values()].filter(({ callee }) => !callee);
    return Array.from({ length: this.#layout.events }, (_, i) =>
      own.reduce((sum, { values }) => sum + values[i], 0),
    );
  }

  end(): Place[] {
    const places = [...this.#places.values()];
    this.#last = undefined;
    this.#places.clear();
    return places;
  }

  /** Takes a line such as `fn=(12) main`. */
  specify(key: string, text: string): void {
    if (this.isWithinCall) this.#input.fail('expected the cost of the "calls=" line before');
    if (key === "calls") return this.#call(text);
    if (key === "jump" || key === "jcnd") return;
    if (!Object.hasOwn(KINDS, key)) this.#input.fail(`"${key}=" is not part of the format`);
    const kind = KINDS[key];
    const name = this.#expand(kind, text);
    if (key.startsWith("j")) return;
    if (key.startsWith("c")) this.#target[kind] = name;
    else if (key === "fi" || key === "fe") this.#lineFile = name;
    else {
      this.#current[kind] = name;
      this.#lineFile = this.#current.file;
      this.#routine = undefined;
    }
  }

  /** Takes a line of positions and costs. */
  count(text: string): void {
    const { positions, line, address, events, isValgrinds } = this.#layout;
    const words = text.trimEnd().split(/[ \t]+/);
    if (words.length < positions || words.length > positions + events)
      this.#input.fail(`expected ${positions} of position and up to ${events} of cost, in numbers`);
    // Valgrind goes on from the last own cost, and not from a call's or a jump's place.
    const isAside = isValgrinds && (this.isWithinCall || words.length === positions);
    const position = isAside ? [...this.#position] : this.#position;
    for (let i = 0; i < positions; i++) position[i] = this.#moved(position[i], words[i]);
    if (words.length === positions && !this.isWithinCall) return;

    const place = this.#placeAt(position[line] ?? 0, position[address] ?? 0);
    for (let i = positions; i < words.length; i++)
      place.values[i - positions] += words[i] === "." ? 0 : this.#number(words[i]);
    place.calls += this.#calls ?? 0;
    this.#calls = undefined;
  }

  #call(text: string): void {
    // A callee is in the object and the file of its call, unless the lines before say otherwise.
    const { object = this.#current.object, file = this.#lineFile, name } = this.#target;
    if (name !== undefined) this.#callee = this.#intern({ object, file, name });
    if (!this.#callee) this.#input.fail('expected "cfn=" before "calls="');
    this.#target = {};
    this.#calls = this.#number(text.trimStart().split(/[ \t]/, 1)[0]);
  }

  #placeAt(line: number, instruction: number): Place {
    const { object, file: own, name } = this.#current;
    if (name === undefined) this.#input.fail('expected "fn=" before a cost');
    const routine = (this.#routine ??= this.#intern({ object, file: own, name }));
    const [file, address] = [this.#lineFile, object ? 0 : instruction];
    const callee = this.isWithinCall ? this.#callee : undefined;
    const last = this.#last;
    if (last?.routine === routine && last.callee === callee && last.file === file)
      if (last.line === line && last.address === address) return last;

    const key = `${routine.id} ${callee?.id} ${line} ${address} ${file}`;
    if (!this.#places.has(key)) {
      checkMemory();
      const values = new Array<number>(this.#layout.events).fill(0);
      this.#places.set(key, { routine, file, line, address, callee, calls: 0, values });
    }
    return (this.#last = this.#places.get(key) as Place);
  }

  #intern({ object, file, name }: Routine): Numbered {
    const key = `${object}\n${file}\n${name}`;
    const routine = this.#routines.get(key) ?? { object, file, name, id: this.#routines.size };
    this.#routines.set(key, routine);
    return routine;
  }

  #expand(kind: Kind, text: string): string {
    const [, id, rest = text] = /^[ \t]*\((\d+)\)[ \t]*(.*)/s.exec(text) ?? [];
    const name = kind !== "name" && rest.trim() === UNKNOWN ? "" : rest.trim();
    if (id === undefined) return name;
    if (rest !== "") this.#names[kind].set(id, name);
    return this.#names[kind].get(id) ?? this.#input.fail(`the name (${id}) has not been defined`);
  }

  #moved(from: number, word: string): number {
    if (word === "*") return from;
    if (word[0] === "+") return from + this.#number(word.slice(1));
    return word[0] === "-" ? from - this.#number(word.slice(1)) : this.#number(word);
  }

  #number(word: string): number {
    const value = word === "" ? NaN : Number(word);
    if (Number.isInteger(value) && value >= 0) return value;
    return this.#input.fail(`expected a whole number, and not "${word.slice(0, 40)}"`);
  }
}
