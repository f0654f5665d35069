import { execFileSync } from "node:child_process";
import { Session as Inspector } from "node:inspector";
import { expect, it, onTestFinished, vi } from "vitest";
import { inject } from "./inject.js";
import { Session } from "./session.js";

/** A thread's own inspector answers at once, on top of the stack, as it does when it interrupts. */
function ownSession() {
  const inspector = new Inspector();
  inspector.connect();
  onTestFinished(() => inspector.disconnect());
  const session = new Session((text) => {
    const { id, method, params } = JSON.parse(text);
    inspector.post(method, params, (error, result) =>
      session.receive(JSON.stringify({ id, error, result })),
    );
  });
  return session;
}

/** Evaluates its argument while a module is half loaded, and again afterwards. */
const LOADING = `
const evaluate = () => require("node:vm").runInThisContext(process.argv[1]);
const env = Object.getOwnPropertyDescriptor(process, "env");
let during;
// This module reads \`process.env\` before it sets its exports.
Object.defineProperty(process, "env", {
  get() {
    Object.defineProperty(process, "env", env);
    during = evaluate();
    return process.env;
  },
});
process.getBuiltinModule("node:cluster");
console.log(JSON.stringify([during, evaluate()]));`;

it("waits while one of Node.js's modules is half loaded", async () => {
  let values;
  const session = new Session((text) => {
    const { id, params } = JSON.parse(text);
    // In this process, another test may have loaded the module already.
    values ??= JSON.parse(execFileSync(process.execPath, ["-e", LOADING, params.expression]));
    session.receive(JSON.stringify({ id, result: { result: { value: values.shift() } } }));
  });
  const { value } = await inject(session, 'return typeof require("node:cluster").fork;');
  expect([value, values]).toEqual(["function", []]);
});

it("neither calls nor changes the program's formatter of stacks", async () => {
  const { prepareStackTrace, stackTraceLimit } = Error;
  onTestFinished(() => void (Error.prepareStackTrace = prepareStackTrace));
  const formatter = (Error.prepareStackTrace = vi.fn());
  expect((await inject(ownSession(), "return 1;")).value).toBe(1);
  expect(formatter).not.toHaveBeenCalled();
  expect(Error.prepareStackTrace).toBe(formatter);
  expect(Error.stackTraceLimit).toBe(stackTraceLimit);
});
