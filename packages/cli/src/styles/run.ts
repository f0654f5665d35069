import { ProfpipeError } from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import { emit } from "../pipeline/emit.js";
import { open } from "../pipeline/open.js";
import type { Session } from "../session.js";
import type { StyleFlags, StyleName } from "./flag.js";
import { julia } from "./julia.js";
import { hashlink, heapstat, luau, zig } from "./simple.js";
import type { Shape, Style } from "./style.js";

const STYLES: Record<StyleName, Style> = { heapstat, luau, hashlink, julia, zig };

const REPORT_FLAGS = ["metric", "by", "sort", "limit", "min", "inverted"] as const;

/** Runs a command that was given `--style`. */
export async function runStyle(
  session: Session<StyleFlags>,
  name: StyleName,
  files: readonly string[],
  shape: Shape = "table",
): Promise<void> {
  const style = STYLES[name];
  const { flags } = session;
  for (const key of REPORT_FLAGS) {
    if (flags[key] === undefined || style.flags.includes(key)) continue;
    throw new ProfpipeError("usage", `--${key} does not apply to --style ${name}`);
  }
  if (flags.sort !== undefined && style.sorts?.includes(flags.sort) === false) {
    throw new ProfpipeError("usage", `--style ${name} cannot sort by ${flags.sort}`, {
      hint: `Choose from: ${style.sorts.join(", ")}.`,
    });
  }
  const report = await lastValueFrom(style.reduce(session, open(session, files), shape));
  await emit(session, report, style.layout(flags, report));
}
