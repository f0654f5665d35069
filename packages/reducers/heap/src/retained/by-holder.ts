import { EdgeKind } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { factsOf, several } from "../objects.js";
import { isShared, type Owner } from "../owners.js";
import { belongsToRuntime } from "../paths/machinery.js";
import { pathText, targetText } from "../paths/step.js";
import type { Selection } from "../selection.js";
import type { RetainedRow, RowOptions, Rows } from "./rows.js";

/** The share of the program's memory that earns an object a row apart from its dominator's. */
const SIGNIFICANT = 0.005;

/**
 * Cuts the dominator tree into rows that do not overlap. A large object is taken out of its
 * dominator's row, while the many like objects in a container stay in the container's. So the
 * container comes first, and the ancestors that merely lead to it are left with next to nothing.
 */
export function rowsByHolder(
  { heap, marks }: Selection,
  { limit, showStrings, internal }: RowOptions,
): Rows {
  const { all } = Analysis.of(heap).owners;
  const retained = Float64Array.from(all, ({ bytes }) => bytes);
  for (const { index, parent } of all.toReversed()) {
    if (parent) retained[parent.index] += retained[index];
  }
  const isHidden = Uint8Array.from(all, ({ group }) =>
    Number(!internal && belongsToRuntime(group)),
  );
  const isMachinery = ({ index }: Owner): boolean => isHidden[index] === 1;
  const listed = all.reduce((sum, owner) => sum + (isMachinery(owner) ? 0 : owner.bytes), 0);
  const significant = listed * SIGNIFICANT;
  const rowOf = assignRows(
    all,
    (owner) => retained[owner.index] >= significant && !isMachinery(owner),
  );

  const holds = new Float64Array(all.length);
  /** By row: the weightiest crowd in it. */
  const contents = new Map<number, Owner>();
  for (const owner of all) {
    const row = rowOf[owner.index];
    holds[row] += owner.bytes;
    const rival = contents.get(row);
    const isCrowd = owner.count > 1 && !isMachinery(owner);
    if (isCrowd && (!rival || retained[owner.index] > retained[rival.index])) {
      contents.set(row, owner);
    }
  }

  const leadsOn = (index: number): boolean => holds[index] < Math.min(significant, retained[index]);
  const heads = all.filter(
    ({ index, example }) =>
      index > 0 && rowOf[index] === index && marks[example] && !leadsOn(index),
  );
  const holders = heads.filter((owner) => !isMachinery(owner));
  const machinery = heads.filter(isMachinery).reduce((sum, { index }) => sum + holds[index], 0);
  holders.sort((a, b) => holds[b.index] - holds[a.index]);
  const rows = holders
    .slice(0, limit)
    .map(({ index, example, count, self, group }): RetainedRow => {
      const facts = factsOf(heap, example, showStrings);
      const crowd = contents.get(index);
      const isMost = crowd && retained[crowd.index] * 2 > holds[index];
      return {
        ...facts,
        count,
        self,
        retained: retained[index],
        holds: holds[index],
        contents: isMost ? several(crowd.count, targetText(crowd.group.step)) : facts.name,
        path: pathText(group.spelling, group.step),
      };
    });
  return { rows, available: holders.length, machinery };
}

/** For each owner, the index of the one in whose row it is counted. */
function assignRows(all: readonly Owner[], isLarge: (owner: Owner) => boolean): Int32Array {
  const rowOf = new Int32Array(all.length);
  for (const owner of all) {
    const { index, parent } = owner;
    if (!parent) continue;
    const hasRow = parent.index === 0 || (isLarge(owner) && standsAlone(owner, parent));
    rowOf[index] = hasRow ? index : rowOf[parent.index];
  }
  return rowOf;
}

function standsAlone(owner: Owner, parent: Owner): boolean {
  const { step } = owner.group;
  if (parent.group.step.internal) return true;
  if (isShared(owner)) return owner.count === 1 || parent.count === 1;
  return owner.count === 1 && step.kind !== EdgeKind.internal;
}
