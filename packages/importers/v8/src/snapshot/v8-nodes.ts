import type { Dialect } from "./heap.js";
import type { Snapshot } from "./snapshot.js";
import { Link } from "./tables.js";
import { type ClosureName, Closures } from "./v8-closures.js";
import { findLandmarks } from "./v8-landmarks.js";

/** The types whose nodes are named by V8 or by a class. Any other name may be the user's data. */
const NAMED_BY_KIND = new Set(["object", "native", "hidden", "array", "object shape"]);
/** The types of the engine's own data, which grows as a program warms up. */
const MACHINERY = new Set(["code", "object shape", "synthetic", "hidden"]);
/** The classes that V8 lists among its own, but that hold the program's values. */
const HOLDS_VALUES =
  /^system \/ (Context|ContextCell|Property(Array|Cell)|\w+(BufferData|StringData|Hash(Map|Set|Table))|Promise\w+|WeakCell|SourceTextModule)$/;
/** Chrome's registers of live timers, observers and the like, which grow only as those do. */
const WEAK_SET = /^blink::HeapHashTableBacking<blink::HashTable<[\w:]+<[^,]+, [\w:]*WeakMemberTag/;
/** The start of what Chrome calls an element: `<div id="cart">`. */
const ELEMENT = /^(Detached )?<([\w:-]+)[\s>]/;
/** Chrome's objects that stand between an event, a timer or an observer and its callback. */
const CALLS_BACK = /^[\w:]*(Listener|Timer|ScheduledAction|Observer|Callback|V8Function)[\w:]*$/;
/** The most of them that Chrome puts in a row. */
const MOST_WRAPPERS = 4;
/** V8 cuts the strings in a snapshot at this length too. */
const LONGEST_TEXT = 1024;

export interface V8Nodes extends Pick<Dialect, "classify" | "classifiesByName" | "name" | "text"> {
  /** See {@link findLandmarks}. They are found on first use. */
  readonly landmarks: () => ReadonlyMap<number, string>;
  readonly closures: Closures;
  readonly nameWith: (closureName: ClosureName, node: number) => string | undefined;
}

/** Tells the classes, names and contents of V8's nodes apart; the file calls them all names. */
export function describeV8Nodes(snapshot: Snapshot): V8Nodes {
  const internalType = snapshot.header.edgeTypes.indexOf("internal");
  const internal = (node: number | undefined, name: string): number | undefined =>
    snapshot.follow(node, "internal", name);

  function classOf(node: number, type: string): string | undefined {
    if (!classifiesByName(type)) return undefined;
    const name = snapshot.nameOf(node);
    const element = type === "native" ? ELEMENT.exec(name) : null;
    const isDetached = type === "native" && snapshot.links[node] === Link.detached;
    if (element) return `${element[1] || isDetached ? "Detached " : ""}<${element[2]}>`;
    // What follows tells one object from another: `Window / URL`, `system / Context / scope @7`.
    const [head, kind] = name.split(" / ", 2);
    if (kind !== undefined && (head === "system" || head === "Node")) return `${head} / ${kind}`;
    if (isDetached && !head.startsWith("Detached ")) return `Detached ${head}`;
    return type === "code" ? undefined : head;
  }

  /** V8 calls the result of every `bind` the same. */
  function functionName(closureName: ClosureName, closure: number): string | undefined {
    const target = internal(closure, "bound_function");
    if (target === undefined || snapshot.typeOf(target) !== "closure") return closureName(closure);
    return `bound ${closureName(target) ?? "function"}`;
  }

  /** A generator, or a call that waits at an `await`, goes by the name of its function. */
  function suspendedName(closureName: ClosureName, object: number): string | undefined {
    const edge = snapshot.first[object];
    if (edge === snapshot.first[object + 1] || snapshot.edgeTypes[edge] !== internalType) return;
    const closure = snapshot.targets[edge];
    const isCall = snapshot.typeOf(closure) === "closure" && snapshot.edgeName(edge) === "function";
    return isCall ? closureName(closure) : undefined;
  }

  /** An element goes by its tag, and a listener or a timer by its callback. */
  function nativeName(closureName: ClosureName, node: number): string | undefined {
    if (ELEMENT.test(snapshot.nameOf(node))) return classOf(node, "native");
    const isWrapper = (each: number): boolean =>
      snapshot.typeOf(each) === "native" && CALLS_BACK.test(snapshot.nameOf(each));
    let wrapper = isWrapper(node) ? node : undefined;
    for (let left = MOST_WRAPPERS; left > 0 && wrapper !== undefined; left--) {
      const held = snapshot.targets.subarray(snapshot.first[wrapper], snapshot.first[wrapper + 1]);
      const callback = held.find((each) => snapshot.typeOf(each) === "closure");
      if (callback !== undefined) return functionName(closureName, callback);
      wrapper = held.find(isWrapper);
    }
    return undefined;
  }

  function flatten(string: number): string {
    let text = "";
    const pending: (number | undefined)[] = [string];
    // The bound on steps ends a cycle in a damaged file.
    for (let steps = 0; pending.length > 0 && steps < snapshot.count; steps++) {
      const part = pending.pop();
      if (part === undefined) continue;
      const type = snapshot.typeOf(part);
      if (type === "concatenated string") {
        pending.push(internal(part, "second"), internal(part, "first"));
      } else if (type === "string") text += snapshot.nameOf(part);
      // The file does not say which part of its parent a slice is.
      else if (type === "sliced string") text += "…";
      if (text.length >= LONGEST_TEXT) break;
    }
    return text.slice(0, LONGEST_TEXT);
  }

  function nameWith(closureName: ClosureName, node: number): string | undefined {
    const type = snapshot.typeOf(node);
    if (type === "closure") return functionName(closureName, node);
    if (type === "object") return landmarks().get(node) ?? suspendedName(closureName, node);
    if (type === "native") return nativeName(closureName, node);
    return type === "synthetic" ? snapshot.nameOf(node) || undefined : undefined;
  }

  const closures = new Closures(snapshot, flatten);
  const plainName = closures.namer();
  let found: Map<number, string> | undefined;
  const landmarks = (): Map<number, string> =>
    (found ??= findLandmarks(snapshot, (closure) => closures.scriptOf(closure)));

  return {
    landmarks,
    closures,
    nameWith,
    classifiesByName,
    classify(node) {
      const type = snapshot.typeOf(node);
      const finer = classOf(node, type) || type;
      const isOwn = MACHINERY.has(type) || finer.startsWith("system / ") || WEAK_SET.test(finer);
      return { type, class: finer, internal: isOwn && !HOLDS_VALUES.test(finer) };
    },
    name: (node) => nameWith(plainName, node),
    text(node) {
      switch (snapshot.typeOf(node)) {
        case "string":
        case "regexp":
          return snapshot.nameOf(node);
        case "concatenated string":
          return flatten(node);
        case "symbol": {
          const description = internal(node, "name");
          return description === undefined ? undefined : flatten(description);
        }
        case "native":
          return ELEMENT.test(snapshot.nameOf(node)) ? snapshot.nameOf(node) : undefined;
        default:
          return undefined;
      }
    },
  };
}

function classifiesByName(type: string): boolean {
  return type === "code" || NAMED_BY_KIND.has(type);
}
