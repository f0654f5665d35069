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
      let missing = labels;
      let isEmpty = true;
      return source.pipe(
        tap({
          next(event) {
            isEmpty = false;
            if (missing.length > 0)
              missing = missing.filter((key) => labelOf(event, key) === undefined);
          },
          complete() {
            for (const label of isEmpty ? [] : missing) {
              const message = `no event has the label "${label}"; \`profpipe info\` lists those there are`;
              onWarning({ code: "no-match", message });
            }
          },
        }),
      );
    });
}
