import { metrics, ProfpipeError, type SourcePlugin } from "@profpipe/core";

// This stands in for a database or a service, so that there is something that works to start from.
const BUILDS = new Map([
  ["old", { parse: 30, render: 12 }],
  ["new", { parse: 55, render: 12 }],
]);

// An address such as my-format:new can stand wherever a file can.
export default function source(): SourcePlugin {
  return {
    apiVersion: 1,
    name: "my-format",
    description: "The samples of a build",

    // Further arguments are the query and an AbortSignal to pass to any request.
    async open(address, out) {
      const build = BUILDS.get(address.slice("my-format:".length));
      if (!build) {
        const hint = `Choose from: ${[...BUILDS.keys()].join(", ")}.`;
        throw new ProfpipeError("unreadable", "there is no such build", { source: address, hint });
      }
      const capture = out.begin({ metrics: [metrics.samples] });
      for (const [callee, count] of Object.entries(build)) {
        const frames = ["main", callee].map((name) => out.frame({ func: { name } }));
        capture.sample({ stack: out.stack(frames), values: [count] });
      }
    },
  };
}
