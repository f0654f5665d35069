import { EventEmitter } from "node:events";
import { clockMs } from "../preload/protocol.js";

interface Message {
  readonly id?: number;
  readonly result?: unknown;
  readonly error?: { readonly message: string };
  readonly method?: string;
  readonly params?: unknown;
}

export interface RemoteValue {
  readonly objectId?: string;
  readonly value?: unknown;
  readonly description?: string;
}

/** The script name of what `callOn` runs in the program. */
export const EVALUATED = "profpipe:record";
/** The name of its function, since a profile of allocations does not show that of the script. */
export const CALLER = "profpipeCall";

/** By the machine's monotonic clock. */
export interface Span {
  readonly fromMs: number;
  untilMs: number;
}

/** A thread takes a moment to go back to what it did, once it has answered. */
const RETURN_MS = 2;
/** A slice of samples is read within so many rounds of messages. */
const MOST_SPANS = 64;

interface Request {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** A client of one thread's inspector, over any transport. It emits notifications, and `close`. */
export class Session extends EventEmitter {
  readonly #send: (text: string) => void;
  readonly #requests = new Map<number, Request>();
  #lastId = 0;
  isClosed = false;
  /** The latest times at which the thread had a message to answer. */
  readonly asked: Span[] = [];

  constructor(send: (text: string) => void) {
    super();
    this.#send = send;
  }

  post<Result = unknown>(method: string, params: object = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) return reject(new Error("the thread has ended"));
      if (this.#requests.size === 0) this.asked.push({ fromMs: clockMs(), untilMs: Infinity });
      if (this.asked.length > MOST_SPANS) this.asked.shift();
      this.#requests.set(++this.#lastId, { resolve, reject });
      this.#send(JSON.stringify({ id: this.#lastId, method, params }));
    });
  }

  /** For a message whose answer is of no use. */
  tell(method: string, params?: object): void {
    this.post(method, params).catch(() => {});
  }

  /** Not with the console's `require`, which crashes Node.js 20 if the thread is exiting. */
  async evaluate(expression: string): Promise<RemoteValue> {
    return valueOf(await this.post("Runtime.evaluate", { expression }));
  }

  async callOn<Result = void>(
    { objectId }: RemoteValue,
    method: string,
    argument?: string,
  ): Promise<Result> {
    const functionDeclaration = `function ${CALLER}(method, argument) { return this[method](argument);\n//# sourceURL=${EVALUATED}\n}`;
    const args = [{ value: method }, { value: argument }];
    const call = { objectId, functionDeclaration, arguments: args, returnByValue: true };
    return valueOf(await this.post("Runtime.callFunctionOn", call)).value as Result;
  }

  receive(text: string): void {
    const { id = 0, result, error, method, params } = JSON.parse(text) as Message;
    if (method?.includes(".")) return void this.emit(method, params);
    const request = this.#requests.get(id);
    this.#requests.delete(id);
    if (request && this.#requests.size === 0)
      (this.asked.at(-1) as Span).untilMs = clockMs() + RETURN_MS;
    if (error) request?.reject(new Error(error.message));
    else request?.resolve(result);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const request of this.#requests.values())
      request.reject(new Error("the thread has ended"));
    this.emit("close");
  }
}

function valueOf(answer: { result: RemoteValue; exceptionDetails?: object }): RemoteValue {
  if (answer.exceptionDetails) throw new Error(answer.result.description?.split("\n", 1)[0]);
  return answer.result;
}

interface AttachedWorker {
  readonly sessionId: string;
  readonly workerInfo: { readonly url: string; readonly title: string };
}

/** Calls `listener` with a session for each worker of a process, nested ones too. */
export async function onWorkers(
  main: Session,
  listener: (session: Session, url: string, threadId: number) => void,
): Promise<void> {
  const workers = new Map<string, Session>();
  main.on("NodeWorker.attachedToWorker", ({ sessionId, workerInfo }: AttachedWorker) => {
    const session = new Session((message) =>
      main.tell("NodeWorker.sendMessageToWorker", { sessionId, message }),
    );
    workers.set(sessionId, session);
    session.on("close", () => {
      workers.delete(sessionId);
      main.tell("NodeWorker.detach", { sessionId });
    });
    listener(session, workerInfo.url, Number(/\d+/.exec(workerInfo.title)?.[0]));
  });
  main.on("NodeWorker.receivedMessageFromWorker", (event: Record<string, string>) =>
    workers.get(event.sessionId)?.receive(event.message),
  );
  main.on("NodeWorker.detachedFromWorker", ({ sessionId }: AttachedWorker) =>
    workers.get(sessionId)?.close(),
  );
  main.on("close", () => workers.forEach((session) => session.close()));
  await main.post("NodeWorker.enable", { waitForDebuggerOnStart: false });
}
