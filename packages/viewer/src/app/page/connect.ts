import type { Progress } from "@profpipe/core";
import { proxy, type Remote, wrap } from "comlink";
import type { Content } from "../../content.js";
import type { Api } from "../worker/main.js";

export type Engine = Remote<Api>;

declare const trustedTypes:
  | { createPolicy(name: string, rules: object): { createScriptURL(url: string): string } }
  | undefined;

export function embedded<T>(id: string): T {
  return JSON.parse(document.getElementById(id)?.textContent ?? "") as T;
}

const script = URL.createObjectURL(
  new Blob([embedded<string>("worker")], { type: "text/javascript" }),
);
const policy =
  typeof trustedTypes === "undefined"
    ? undefined
    : trustedTypes.createPolicy("worker", { createScriptURL: () => script });

/** Starts a worker for some inputs. Ending it frees all that was read. */
export function connect(
  content: Content,
  onProgress: (progress: Progress) => void,
): { engine: Engine; end: () => void } {
  const worker = new Worker(policy?.createScriptURL(script) ?? script);
  const engine = wrap<Api>(worker);
  void engine.open(content, location.href, proxy(onProgress));
  return { engine, end: () => worker.terminate() };
}
