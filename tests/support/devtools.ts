import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { MessageChannel, Worker } from "node:worker_threads";
import { root } from "./paths.js";

// The worker of DevTools' Memory panel. Nothing else of the package is loaded.
const WORKER = join(
  root,
  "node_modules/chrome-devtools-mcp/out/Default/gen/src/third_party/devtools-heap-snapshot-worker.js",
);

// It needs one function that Node.js 20 lacks.
const START = `
  Promise.withResolvers ??= (made = {}) =>
    Object.assign(made, { promise: new Promise((resolve, reject) => Object.assign(made, { resolve, reject })) });
  import(require("node:worker_threads").workerData);`;

async function startWorker() {
  const worker = new Worker(START, { eval: true, workerData: pathToFileURL(WORKER).href });
  await once(worker, "message");
  let calls = 0;
  const call = (request: object, ports = []) =>
    new Promise<never>((resolve, reject) => {
      const callId = ++calls;
      worker.on("message", function listen(reply) {
        if (reply.callId !== callId) return;
        worker.off("message", listen);
        if (reply.error) reject(new Error(reply.error));
        else resolve(reply.result);
      });
      worker.postMessage({ callId, ...request }, ports);
    });
  return { call, stop: () => worker.terminate() };
}

/** Each node's name, shallow size and retained size as Chrome DevTools computes them, by id. */
export async function devtoolsSizes(path: string) {
  const [main, second] = await Promise.all([startWorker(), startWorker()]);
  try {
    const { port1, port2 } = new MessageChannel();
    const text = readFileSync(path, "utf8");
    const method = (methodName: string, ...methodArguments: unknown[]) => ({
      disposition: "method",
      objectId: 1,
      methodName,
      methodArguments,
    });
    await second.call({ disposition: "setupForSecondaryInit", objectId: 1 }, [port2]);
    await main.call({ disposition: "createLoader", objectId: 1 });
    await main.call(method("write", text));
    await main.call(method("close"));
    await main.call({ ...method("buildSnapshot"), disposition: "factory", newObjectId: 2 }, [
      port1,
    ]);
    const [nodes, strings, retained] = await Promise.all(
      ["nodes", "strings", "retainedSizes"].map((methodName) =>
        main.call({ disposition: "getter", objectId: 2, methodName }),
      ),
    );
    const fields: string[] = JSON.parse(text).snapshot.meta.node_fields;
    const field = (node: number, name: string) =>
      nodes[node * fields.length + fields.indexOf(name)];
    return new Map(
      Array.from(retained, (size: number, node) => [
        String(field(node, "id")),
        { name: strings[field(node, "name")], self: field(node, "self_size"), retained: size },
      ]),
    );
  } finally {
    await Promise.all([main.stop(), second.stop()]);
  }
}
