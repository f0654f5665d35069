// The collector and the compiler run on top of whichever call happened to start them. That call is
// not the cause of a spike, so their samples get a path of their own.
import { createStackTable, type ProfileEvent, type Stack } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";

const NAMES: ReadonlyMap<unknown, string> = new Map([
  ["gc", "(garbage collector)"],
  ["compiling", "(compiler)"],
]);

/** Gives the stack that an event has in a spike's causes. */
export function createBlame(): (event: ProfileEvent) => Stack {
  const stacks = new Map<string, Stack>();
  return ({ stack, labels }) => {
    const name = NAMES.get(labels.state);
    if (name === undefined) return stack;
    return cached(stacks, name, () => {
      const table = stack?.frame.table ?? createStackTable();
      return table.push(null, table.frame({ func: { name } }));
    });
  };
}
