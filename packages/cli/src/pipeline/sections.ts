import {
  bySection,
  type CaptureSource,
  type Reducer,
  type Report,
  type Sections,
} from "@profpipe/core";
import { map, pipe } from "rxjs";

/** The reducer's own report or, for data with several separate sections, one for each. */
export function perSection<R extends Report>(
  from: CaptureSource,
  reducer: (from: CaptureSource | undefined) => Reducer<R>,
): Reducer<R | Sections<R>> {
  return pipe(
    bySection(reducer, { from }),
    map((report) => (report.sections.length === 1 ? report.sections[0] : report)),
  );
}
