import { formats } from "@profpipe/formats";
import { serveHeaps } from "@profpipe/workers";

serveHeaps(formats());
