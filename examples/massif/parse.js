// A massif file is a list of snapshots, and some of them have a tree:
//
//   snapshot=2
//   ...
//   heap_tree=peak
//   n1: 256000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
//    n1: 256000 0x109233: build_index (workload.c:15)
//     n0: 256000 0x10927E: main (workload.c:23)
//
// `n1` says how many children follow, so the indentation is not needed.

const NODE = /^n(\d+): (\d+) (.+)$/;
const OTHER_FIELD = /^(#|(desc|cmd|time_unit):|(time|mem_\w+)=\d+$)/;
/** How a node's line can end. A last line that ends otherwise was cut. */
const WHOLE_NODE = /(:\d+\)|%\)|\(in [^()]+\)|\?\?\?|etc\.)$/;

/** Calls `onTree` with each snapshot that has a tree, once that is whole. */
export async function parseSnapshots(input, onTree) {
  /** The snapshot being read. */
  let snapshot;
  /** The nodes that still wait for children, outermost first. */
  const open = [];

  function addNode(line, terminated, refuse) {
    const [, children, size, text] =
      NODE.exec(line) ?? refuse("expected a node: nCOUNT: BYTES ...");
    if (!terminated && !WHOLE_NODE.test(text)) refuse("the last line is not whole");
    const callee = open.at(-1);
    const bytes = Number(size);
    const node = { callee, bytes, unexplained: bytes, missing: +children, frame: frameOf(text) };
    if (callee) {
      callee.missing--;
      callee.unexplained -= bytes;
      if (callee.unexplained < 0) refuse("the callers hold more bytes than what they call");
    }
    snapshot.nodes.push(node);
    open.push(node);
    while (open.at(-1)?.missing === 0) open.pop();
    if (open.length > 0) return;
    onTree(snapshot);
    snapshot = undefined;
  }

  await input.lines((raw, _number, terminated) => {
    const line = raw.trim();
    const refuse = (reason) => (terminated ? input.fail(reason) : input.truncated(reason));
    if (line === "") return;
    if (snapshot?.nodes) addNode(line, terminated, refuse);
    else if (/^snapshot=\d+$/.test(line)) snapshot = { number: Number(line.split("=")[1]) };
    else if (line === "heap_tree=empty") snapshot = undefined;
    else if (snapshot && /^heap_tree=(detailed|peak)$/.test(line)) {
      snapshot = { ...snapshot, isPeak: line.endsWith("peak"), nodes: [] };
    } else if (!OTHER_FIELD.test(line)) refuse("expected a field of a snapshot");
  });
  if (snapshot) input.truncated(`the file ends inside snapshot ${snapshot.number}`);
}

/** From `0x10927E: main (workload.c:23)`, `0x4A32990: ??? (in /lib/a.so)` or `0x0: ???`. */
function frameOf(text) {
  const [, address, rest] = /^(0x[\dA-F]+): (.*)$/i.exec(text) ?? [];
  if (!address) return { func: { name: "(below massif's threshold)" } };
  // C++ names have brackets of their own, so the place is taken from the end.
  const start = rest.lastIndexOf(" (");
  const [, library, file = library, line = 0] =
    /^ \((?:in (.+)|(.+):(\d+))\)$/.exec(rest.slice(start)) ?? [];
  if (file === undefined) return { func: { name: rest }, address };
  return { func: { name: rest.slice(0, start), file }, line: Number(line), address };
}
