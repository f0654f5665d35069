import { type Exporter, ProfpipeError, type Table } from "@profpipe/core";
import { respelled } from "@profpipe/core/internal";
import { parseTime, type Selection, type Store } from "@profpipe/store";
import { type CommandDefinition, type ExitStatus, type Plugins, UNUSABLE } from "../command.js";
import { emit } from "../emit.js";
import { addReportFlags } from "../flags/flags.js";
import { spell } from "../flags/spell.js";
import type { Session } from "../session.js";
import { add, type AddFlags, addOptionsOf } from "../store/add.js";
import { type ClusterFlags, withStore } from "../store/open.js";

type StoreFlags = AddFlags &
  ClusterFlags & {
    readonly json?: boolean;
    readonly olderThan?: string;
    readonly dropDamaged?: boolean;
  };

interface Action {
  readonly flags: (plugins: Plugins) => string[];
  run(
    session: Session<StoreFlags>,
    store: Store,
    given: { files: string[]; selection: Selection },
  ): Promise<ExitStatus | void>;
}

const ACTIONS: Readonly<Record<string, Action>> = {
  add: {
    flags: (plugins) => ["label", "time", ...addOptionsOf(plugins).map(({ name }) => name)],
    run: (session, store, { files }) => add(session, store, files),
  },
  list: { flags: () => ["json"], run: list },
  compact: { flags: () => ["dropDamaged"], run: compact },
  prune: { flags: () => ["olderThan", "node"], run: prune },
  init: {
    flags: () => ["cluster", "node"],
    async run(session, { backend }) {
      await backend.create();
      session.tell(`The store ${backend.name} is ready.`);
    },
  },
};

export const command: CommandDefinition<StoreFlags> = {
  arguments: `<${Object.keys(ACTIONS).join("|")}> <store> [file...]`,
  description:
    "Keeps captures under labels and times. A store is a folder, or at clickhouse://HOST:PORT/DATABASE " +
    "(clickhouses:// for TLS; the password comes from CLICKHOUSE_PASSWORD). Other commands take " +
    "'store:FOLDER?LABEL=VALUE&since=7d&until=2026-03-01&last=5' in place of a file, and the same " +
    "query after a ClickHouse address.",
  examples: [
    ["store add builds app.cpuprofile --label release=1.4", "keep a capture; the folder is made"],
    ["store list 'store:builds?release=1.4'", "what is there"],
    ["top 'store:builds?since=7d'", "where a week's time went"],
    ["store compact builds", "check every file, and merge small ones"],
    ["store prune builds --older-than 90d", "delete old captures"],
    ["store init clickhouse://db1:8123/profiles --cluster fleet", "sharded tables on a cluster"],
    ["store add clickhouse://db1:8123/profiles store:builds", "copy one store into another"],
  ],
  addFlags(command, plugins) {
    const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
    command.option("--label <name=value>", "add: a label of each file; may be repeated", repeated);
    command.option("--time <iso>", "add: when the files were captured (default: now)");
    command.option("--json", "list: for programs");
    command.option("--drop-damaged", "compact: give up the captures of damaged or missing files");
    command.option(
      "--older-than <age>",
      "prune: an age such as 90d, or a date; whole days go, in UTC",
    );
    command.option("--cluster <name>", "init: spread the tables over this ClickHouse cluster");
    command.option(
      "--node <host:port>",
      "init, prune: each further server of a cluster that has no ClickHouse Keeper",
      repeated,
    );
    const options = addOptionsOf(plugins).map((option) => ({ ...option, group: "input" as const }));
    addReportFlags(command, { name: "store" }, plugins, { only: options });
  },
  async run(session, [name, address, ...files]) {
    if (!Object.hasOwn(ACTIONS, name)) {
      throw usage(`what to do comes first: ${Object.keys(ACTIONS).join(", ")}`);
    }
    const allowed = ACTIONS[name].flags(session.preset as Plugins);
    const stray = Object.keys(session.flags).find((flag) => !allowed.includes(flag));
    if (stray) throw usage(`${name} takes no ${spell(stray)}`);
    if ((name === "add") !== files.length > 0) {
      throw usage(name === "add" ? "add needs a store, and then files" : `${name} takes one store`);
    }
    // It would look as if only the selected captures were pruned.
    if (name !== "list" && address.includes("?"))
      throw usage(`${name} takes a whole store, without a query`);
    return withStore(address, session.flags, (store, selection) =>
      ACTIONS[name].run(session, store, { files, selection }),
    );
  },
};

function usage(reason: string): ProfpipeError {
  return new ProfpipeError("usage", reason, { hint: "See: profpipe store --help" });
}

async function compact(session: Session<StoreFlags>, store: Store): Promise<ExitStatus> {
  let isDamaged = false;
  const done = await store.compact({
    dropDamaged: session.flags.dropDamaged,
    onNote: ({ message }) => session.tell(message),
    onDamage(error) {
      isDamaged = true;
      session.tell(`profpipe: ${respelled(error, spell).message}`);
    },
  });
  if (isDamaged) session.tell("The days with damage were left as they are.");
  if (!done) session.tell("ClickHouse merges its files by itself.");
  else if (done.removed + done.written > 0) {
    const segments = `${done.removed} segment${done.removed === 1 ? "" : "s"}`;
    session.tell(`Merged ${segments} into ${done.written}.`);
  } else if (!isDamaged) session.tell("There is nothing to merge.");
  return isDamaged ? UNUSABLE : 0;
}

async function prune(session: Session<StoreFlags>, store: Store): Promise<void> {
  const { olderThan } = session.flags;
  if (olderThan === undefined) throw usage("prune needs --older-than, such as 90d or a date");
  let isTold = false;
  const days = await store.prune(parseTime(olderThan, "--older-than"), {
    onNote({ message }) {
      isTold = true;
      session.tell(message);
    },
  });
  // A folder tells as it goes, and a database gives its days at the end.
  if (isTold) return;
  const span = days.length > 1 ? `${days.length} days, ${days[0]} to ${days.at(-1)}` : days[0];
  session.tell(days.length > 0 ? `Deleted the captures of ${span}.` : "No whole day is that old.");
}

async function list(
  session: Session<StoreFlags>,
  store: Store,
  { selection }: { selection: Selection },
): Promise<void> {
  const captures = await store.list(selection);
  const { json } = session.flags;
  const rows = captures.map(({ name, ...capture }) => {
    const pairs = Object.entries(capture.labels).map((pair) => pair.join("="));
    return json ? { ...capture, name } : { ...capture, labels: pairs.join(" "), file: name };
  });
  const columns = ["id", "time", "labels", json ? "name" : "file"].map((key) => ({
    key,
    title: key,
  }));
  const table: Table = { kind: "table", origins: [], columns, rows };
  // Reading says which labels there are.
  if (rows.length === 0)
    await store
      .read(selection)
      .forEach(() => {})
      .catch((error: Error) => session.tell(error.message));
  await emit(session, table, session.preset.exporterOf({ to: json ? "json" : "text" }) as Exporter);
}
