// A thread that joins the main thread's inspector to profpipe's socket. Its messages interrupt the
// main thread, so profpipe can collect samples even from a program that never yields.
import { writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { connect } from "node:net";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { attempt } from "../procfs.js";
import { CONNECT, onLines, RELAY_THREAD, RESUME, State } from "./protocol.js";

// So that its CPU time is not taken for the program's.
attempt(() => writeFileSync("/proc/thread-self/comm", RELAY_THREAD, { flag: "r+" }), undefined);

const { path, state } = workerData as { path: string; state: Int32Array };
const socket = connect(path);
const send = (message: object): void => void socket.write(`${JSON.stringify(message)}\n`);
const session = new Session().on("inspectorNotification", send);
const workers = new Set<string>();
session.on("NodeWorker.attachedToWorker", ({ params }) => workers.add(params.sessionId));
session.on("NodeWorker.detachedFromWorker", ({ params }) => workers.delete(params.sessionId));

// Node.js 26 hands over the inspector's messages in microtasks. One that arrives as this thread goes
// idle waits for its next event, and none would come while the program and profpipe wait for it too.
setInterval(() => {}, 10).unref();

function wake(as: number): void {
  Atomics.store(state, 0, as);
  Atomics.notify(state, 0);
}

onLines(socket, (line) => {
  const { id, method, params } = JSON.parse(line) as { id: number; method: string; params: object };
  const answer = (error: Error | null, result?: object): void =>
    send({ id, result, error: error && { message: error.message } });
  if (method === RESUME) wake(State.running);
  else if (method === CONNECT) session.connectToMainThread();
  else return session.post(method, params, answer);
  answer(null);
});
(parentPort as MessagePort).on("message", send);
// Whatever becomes of profpipe, the program runs on. So does this thread, for Node.js can abort
// when an inspector's message reaches a thread that is just ending.
socket
  .on("error", () => {})
  .on("close", () => {
    // A worker's session outlives ours, and the worker would wait for it at its end.
    for (const sessionId of workers) session.post("NodeWorker.detach", { sessionId });
    session.disconnect();
    wake(State.closed);
  });
process.on("exit", () => wake(State.closed));
