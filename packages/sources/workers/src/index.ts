export { heapWorkers } from "./heap-workers.js";
export type { WorkerOptions } from "./options.js";
export { serveHeaps } from "./serve.js";
