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

it("waits while one of Node.js's modules is half loaded", async () => {
  const session = ownSession();
  const env = Object.getOwnPropertyDescriptor(process, "env");
  let injected;
  // This module reads `process.env` before it sets its exports.
  Object.defineProperty(process, "env", {
    get() {
      Object.defineProperty(process, "env", env);
      injected = inject(session, 'return typeof require("node:cluster").fork;');
      return process.env;
    },
  });
  process.getBuiltinModule("node:cluster");
  expect((await injected).value).toBe("function");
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
