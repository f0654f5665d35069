import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { ProfpipeError } from "@profpipe/core";
import { SIGNALS } from "../terminal/interrupt.js";
import type { Launch } from "./runtime.js";
import { Witness } from "./witness.js";

/** How a program ended: with a status, or by a signal. */
export type Ending = number | NodeJS.Signals;

/** Runs a program on our own standard streams, and sees that it gets each of our signals once. */
export async function runProgram(program: string, launch: Launch): Promise<Ending> {
  const witness = new Witness();

  function onSignal(signal: NodeJS.Signals): void {
    const line = `${signal} ${Date.now()}\n`;
    void witness.sawSignal().then((hasItAlready) => {
      if (!hasItAlready) child.kill(signal);
      signalPipe?.write(line);
    });
  }

  for (const signal of SIGNALS) process.on(signal, onSignal);
  const child = spawn(program, launch.args, {
    env: { ...process.env, ...launch.env },
    stdio: ["inherit", "inherit", "inherit", launch.hearsOfSignals ? "pipe" : "ignore"],
  });
  const signalPipe = child.stdio[3] as Writable | null;
  // The program may be gone by the time that it is told.
  signalPipe?.on("error", () => {});

  try {
    const [status, signal] = (await once(child, "exit")) as [number, NodeJS.Signals | null];
    return signal ?? status;
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === "ENOENT" ? "there is no such program" : message;
    throw new ProfpipeError("usage", `cannot run "${program}": ${reason}`, { cause });
  } finally {
    await witness.dismiss();
    signalPipe?.destroy();
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
