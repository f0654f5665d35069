import type { Labels } from "../events/labels.js";
import type { FrameInit } from "../stacks/stack.js";
import { redactFile, redactUrls } from "./urls.js";

/** V8 names a regular expression after its source, which is code and all that there is to know it by. */
const REGULAR_EXPRESSION = /^RegExp[:.]/;

/** A frame without what is private in its URLs. It is the same object if nothing is. */
export function redactFrame(init: FrameInit): FrameInit {
  const { func, displayName, displayPath } = init;
  const name = REGULAR_EXPRESSION.test(func.name) ? func.name : redactUrls(func.name);
  const file = func.file && redactFile(func.file);
  const shown = {
    displayName: displayName && redactUrls(displayName),
    displayPath: displayPath && redactFile(displayPath),
  };
  const isSame =
    name === func.name &&
    file === func.file &&
    shown.displayName === displayName &&
    shown.displayPath === displayPath;
  return isSame ? init : { ...init, ...shown, func: { ...func, name, file } };
}

/** The same for labels. */
export function redactLabels(labels: Labels): Labels {
  const changed = Object.entries(labels).flatMap(([name, value]) => {
    const redacted = typeof value === "string" ? redactUrls(value) : value;
    return redacted === value ? [] : [[name, redacted] as const];
  });
  if (changed.length === 0) return labels;
  return Object.assign(Object.create(null) as Labels, labels, Object.fromEntries(changed));
}
