import { Session } from "node:inspector";

/** A connection to this thread's own inspector. It opens no port, and answers at once. */
export interface Inspector {
  post<Result>(method: string, parameters?: object): Result;
  /** Also stops whatever was started through it. */
  disconnect(): void;
}

export function connect(): Inspector {
  const session = new Session();
  session.connect();
  return {
    post<Result>(method: string, parameters?: object) {
      let answer: { error: Error | null; result?: object } | undefined;
      session.post(method, parameters, (error, result) => (answer = { error, result }));
      if (answer?.error) throw answer.error;
      return answer?.result as Result;
    },
    disconnect: () => session.disconnect(),
  };
}
