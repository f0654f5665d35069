import type { BuiltIn } from "@profpipe/engine";
import { formats, identify } from "@profpipe/formats";
import { reports } from "@profpipe/reports";

/** The preset's plugins without its exporters, since one of those writes this page. */
export function builtIn(): BuiltIn {
  return { plugins: [...formats(), ...reports()], identify };
}
