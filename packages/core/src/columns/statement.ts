// All that an importer says of a heap dump beside the heap, noted as plain data and said again.
import type { Warning } from "../events/origin.js";
import type { Heap } from "../heap/heap.js";
import type { CaptureWriter } from "../plugins/capture-writer.js";
import type { Output } from "../plugins/output.js";
import type { Runtime } from "../plugins/runtime.js";
import type { Spell, Wording } from "../wording.js";

type Init = Parameters<Output["begin"]>[0];
type Fact = { [K in "counter" | "gauge" | "totals"]: [K, ...Parameters<CaptureWriter[K]>] };

export interface Statement {
  init?: Omit<Init, "runtime">;
  /** Which of the importer's rules the capture has, if it was given its own. */
  rules?: string[];
  /** The files whose source maps were applied. */
  mapped?: string[];
  readonly facts: Fact[keyof Fact][];
  readonly warnings: Said[];
  isCutShort?: true;
}

/** The names of options are between NULs, since each host spells them in its own way. */
export type Said = [code: string, message: string, details?: Pick<Warning, "incomplete">];

const mark: Spell = (...option) => `\0${JSON.stringify(option)}\0`;

/** An output that notes what goes through it. `onHeap` gets the heap in place of the capture. */
export function noting(
  out: Output,
  statement: Statement,
  onHeap: (heap: Heap, capture: CaptureWriter, runtime: Runtime | undefined) => Promise<void>,
): Output {
  return Object.assign(Object.create(out) as Output, {
    warn(code: string, message: Wording, details?: Said[2]) {
      const text = typeof message === "string" ? message : message(mark);
      statement.warnings.push([code, text, details]);
      out.warn(code, message, details);
    },
    recover(error: unknown) {
      statement.isCutShort = true;
      out.recover(error);
    },
    begin(init: Init): CaptureWriter {
      const capture = out.begin(init);
      const { runtime, ...plain } = init;
      Object.assign(statement, { init: plain, rules: runtime && Object.keys(runtime) });
      const noted =
        <K extends keyof Fact>(name: K) =>
        (...args: unknown[]): void => {
          statement.facts.push([name, ...args] as Fact[K]);
          Reflect.apply(capture[name], capture, args);
        };
      return {
        origin: capture.origin,
        ...{ counter: noted("counter"), gauge: noted("gauge"), totals: noted("totals") },
        heap: (heap) => onHeap(heap, capture, runtime),
      } as CaptureWriter;
    },
  });
}

export function restate(statement: Statement, runtime: Runtime, out: Output): CaptureWriter {
  const { init, rules, mapped = [], facts, warnings } = statement;
  warnAgain(warnings, out);
  const all = { ...runtime, isMapped: (file: string) => mapped.includes(file) };
  const own = Object.entries(all).filter(([name]) => rules?.includes(name));
  const capture = out.begin({ ...(init as Init), runtime: rules && Object.fromEntries(own) });
  for (const [name, ...args] of facts) Reflect.apply(Reflect.get(capture, name), capture, args);
  return capture;
}

export function warnAgain(warnings: readonly Said[], out: Output): void {
  for (const [code, message, details] of warnings) {
    const wording: Wording = (spell) =>
      message.replace(/\0(\[.*?\])\0/g, (_, option: string) =>
        spell(...(JSON.parse(option) as Parameters<Spell>)),
      );
    out.warn(code, wording, details);
  }
}
