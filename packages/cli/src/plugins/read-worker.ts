import { formats } from "@profpipe/formats";
import { serveHeaps } from "@profpipe/workers";

// What only one of the two reached would be bundled apart, and each further file slows the command's start.
export { run } from "../index.js";

serveHeaps(formats());
