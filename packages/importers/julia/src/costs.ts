// Tells from the runtime's own frames what it was doing on the program's behalf.
import {
  type Frame,
  type Labels,
  type Output,
  perFrame,
  perPrefixId,
  type Stack,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

/** Entry points, and the libraries too: a stack that is cut short in LLVM has nothing else. */
const COMPILER = /^i?jl_(compile_method_internal|type_infer|generate_fptr\w*|compile_codeinst\w*)$/;
const COMPILER_LIBRARY = /\blib(LLVM|julia-codegen)[^/\\]*$/;
const COLLECTOR =
  /^(_?i?jl_gc_collect|jl_safepoint_wait_gc|(jl_)?gc_mark_loop\w*|gc_sweep_pool\w*|sweep_stack_pool\w*|gc_free_pages)$/;
/** Julia does not count these threads as sleeping, though they mostly wait for a collection. */
const HELPER = /^jl_\w*gc_\w*threadfun$/;
const DISPATCHER = /^[i_]?jl_(apply_generic|invoke)$/;
const METHOD_LOOKUP = /^jl_(lookup_generic_?|get_pgcstack\w*)$/;

const [PROGRAM, DISPATCH, LOOKUP, WAITING, COMPILATION, COLLECTION] = [0, 1, 2, 3, 4, 5];
const DISPATCHING: Labels = { cost: "runtime dispatch" };
const LABELS: readonly Labels[] = [
  {},
  DISPATCHING,
  DISPATCHING,
  { cost: "waiting collector thread", state: "idle" },
  { cost: "compilation", state: "compiling" },
  { cost: "garbage collection", state: "gc" },
];

/** What a frame begins, whoever calls it. */
function roleOf({ func: { name, file }, internal }: Frame): number {
  if (!internal) return PROGRAM;
  if (COLLECTOR.test(name)) return COLLECTION;
  if (COMPILER.test(name) || COMPILER_LIBRARY.test(file)) return COMPILATION;
  if (HELPER.test(name)) return WAITING;
  if (DISPATCHER.test(name)) return DISPATCH;
  return PROGRAM;
}

/** Adds `cost` and the `state` of compilation, collection and waiting to the labels of a running thread. */
export function createCostLabeller(out: Output): (stack: Stack, labels: Labels) => Labels {
  const role = perFrame(roleOf);
  const costOf = perPrefixId(PROGRAM, (above, frame) => {
    // The compiler is written in Julia and dispatches too. It may also set off a collection.
    if (above >= WAITING || role(frame) !== PROGRAM) {
      return Math.max(role(frame), above >= WAITING ? above : PROGRAM);
    }
    // Most stacks have the dispatcher further up. It is the cost only until the method begins.
    if (above === DISPATCH && METHOD_LOOKUP.test(frame.func.name)) return LOOKUP;
    const goesOn = above === LOOKUP || (above === DISPATCH && frame.inlined);
    return frame.internal && goesOn ? above : PROGRAM;
  });

  const variants = new Map<Labels, Labels[]>();
  return (stack, labels) => {
    const cost = labels.state === "sleeping" ? PROGRAM : costOf(stack);
    if (cost === PROGRAM) return labels;
    return (cached(variants, labels, () => [])[cost] ??= out.labels({
      ...labels,
      ...LABELS[cost],
    }));
  };
}
