import { labelOf, type ProfileEvent, type Warning } from "@profpipe/core";
import { defer, identity, type MonoTypeOperatorFunction, tap } from "rxjs";

/** Warns of a label that no event has, which is usually a slip in `--by`. */
export function expectLabels(
  labels: readonly string[],
  onWarning: (warning: Warning) => void,
): MonoTypeOperatorFunction<ProfileEvent> {
  if (labels.length === 0) return identity;
  return (source) =>
    defer(() => {
      // Undefined until the first event: without events, a missing label is no slip.
      let missing: readonly string[] | undefined;
      function next(event: ProfileEvent): void {
        if (missing?.length === 0) return;
        missing = (missing ?? labels).filter((key) => labelOf(event, key) === undefined);
      }
      function complete(): void {
        for (const label of missing ?? []) {
          const message = `no event has the label "${label}"; \`profpipe info\` lists those there are`;
          onWarning({ code: "no-match", message });
        }
      }
      return source.pipe(tap({ next, complete }));
    });
}
