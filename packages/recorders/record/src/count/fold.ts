// Turns Valgrind's stacks into those of the program's own language.
import {
  type Frame,
  framesOf,
  type Labels,
  type Output,
  perFrame,
  type Sample,
  type Stack,
} from "@profpipe/core";
import { type Counted, RETURNED_TO, type Service } from "./counted.js";

const SERVICES: Readonly<Record<Service, { name: string; phase: string }>> = {
  startup: { name: "(start-up)", phase: "startup" },
  compile: { name: "(compiler)", phase: "compile" },
  gc: { name: "(garbage collector)", phase: "work" },
  "timed-gc": { name: "(garbage collector)", phase: "gc" },
};

interface Folded {
  readonly stack: Stack;
  readonly labels: Labels;
}

/** What ran in the runtime counts for the function that called it, or for the compiler or the collector. */
export function createFolder(counted: Counted, out: Output): (sample: Sample) => Folded {
  // Valgrind's frame for inlined code has no name of its own, and would only split a function's row.
  const roleOf = perFrame((frame) =>
    frame.inlined && frame.func.line < 1 ? { builtin: undefined } : counted.roleOf(frame),
  );

  return ({ stack, labels: { phase, process } }) => {
    let own: Frame[] = [];
    let builtins: string[] = [];
    let standIn = phase === "work" ? undefined : (phase as Service);
    for (const role of standIn ? [] : framesOf(stack).map(roleOf)) {
      if (role === "startup" || role === "timed-gc") {
        [standIn, own] = [role, []];
        break;
      }
      if (typeof role === "string") standIn = standIn === "gc" ? "gc" : role;
      else if ("func" in role) {
        const earlier =
          role.address === RETURNED_TO ? own.findLastIndex(({ func }) => func === role.func) : -1;
        own.splice(earlier < 0 ? own.length : earlier, Infinity, role);
        [standIn, builtins] = [undefined, []];
      } else if (role.builtin) builtins.push(role.builtin);
    }
    // Names in parentheses only lead on to others. Outside the program, the outermost is just `main`.
    const first = own.length > 0 ? builtins.find((name) => !name.startsWith("(")) : undefined;
    const builtin = standIn ? undefined : (first ?? builtins.at(-1));
    const name = standIn ? SERVICES[standIn].name : "(program)";
    if (standIn || own.length === 0) own.push(out.frame({ func: { name } }));
    return {
      stack: out.stack(own),
      labels: out.labels({
        process,
        builtin,
        phase: standIn ? SERVICES[standIn].phase : "work",
      }),
    };
  };
}
