// The layout before 2016, which v8-profiler still writes: a tree under "head", with lines from 1.
import { checkMemory, type JsonReader } from "@profpipe/core";
import { isRecord } from "../json-shapes.js";

/** A node as far as it has been read. */
export interface TreeNode {
  readonly members: Map<string, unknown>;
  readonly parent: TreeNode | undefined;
}

/** A heap profile has a "head" too, but its nodes count no hits. */
export function isHeadTree(glimpse: string): boolean {
  return glimpse.startsWith("{") && /"(?:hitCount|callUID)":/.test(glimpse);
}

export async function readHeadTree(
  json: JsonReader,
  nodes: TreeNode[],
  parent?: TreeNode,
): Promise<void> {
  checkMemory();
  const node = { members: new Map<string, unknown>(), parent };
  nodes.push(node);
  await json.members(async (key) => {
    if (key === "children") await json.items(() => readHeadTree(json, nodes, node));
    else node.members.set(key, await json.value());
  });
}

/** The nodes in today's layout. The oldest files have no ids, and one that is cut may lack anything. */
export function listedNodes(nodes: readonly TreeNode[], isWhole: boolean): object[] {
  const hasIds = nodes.every(({ members }) => members.has("id"));
  const ids = new Map(nodes.map((node, i) => [node, hasIds ? node.members.get("id") : i + 1]));
  const fromZero = (place: unknown): unknown => (typeof place === "number" ? place - 1 : place);
  return nodes.map((node) => {
    const {
      functionName = isWhole ? undefined : "",
      url,
      lineNumber,
      columnNumber,
      ...rest
    } = Object.fromEntries(node.members);
    const { callFrame, hitCount, positionTicks, lineTicks } = rest;
    return {
      id: ids.get(node),
      parent: node.parent && ids.get(node.parent),
      callFrame: callFrame ?? {
        functionName,
        url,
        lineNumber: fromZero(lineNumber),
        columnNumber: fromZero(columnNumber),
      },
      hitCount,
      positionTicks: Array.isArray(lineTicks)
        ? lineTicks.filter(isRecord).map(({ line, hitCount: ticks }) => ({ line, ticks }))
        : positionTicks,
    };
  });
}
