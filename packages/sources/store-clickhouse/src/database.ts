// A store's database on its servers: whether it is ours and has no replicas, and making it.
import { ProfpipeError, type Wording } from "@profpipe/core";
import { checkVersion } from "@profpipe/store";
import { type Connection, failedWith } from "./connection.js";
import { type Definition, LAYOUT, quote, type Statements } from "./sql.js";

type Table = readonly [name: string, engine: string, partitionKey: string];

const ACCESS_DENIED = 497;
const NEW_DATABASE = "Name another database, which `profpipe store add` makes.";
export const NO_REPLICAS = "A replica that lags would lack captures.";

export class Database {
  readonly server: Connection;
  readonly #nodes: readonly Connection[];
  readonly sql: Statements;

  /** @param nodes - The further servers of a cluster, unless it is reached `ON CLUSTER`. */
  constructor(server: Connection, nodes: readonly Connection[], sql: Statements) {
    this.server = server;
    this.#nodes = nodes;
    this.sql = sql;
  }

  /** Makes the tables that are missing. The mark comes last, so a killed attempt is only repeated. */
  async create(wanted: string): Promise<void> {
    const found = await this.#layout();
    if (found !== undefined && wanted !== "" && found !== wanted) {
      const where = found ? `the cluster "${found}"` : "this server alone";
      const hint = "Name a new database, and copy the captures with `profpipe store add`.";
      throw this.error("usage", `the store is there already, on ${where}`, hint);
    }
    const cluster = found ?? wanted;
    await this.refuseReplicas(cluster, found === undefined);
    const isComplete = await this.checkOurs(cluster, wanted !== "");
    // A cluster's tables are made only when it is named, since that may need its nodes.
    if (found !== undefined && wanted === "" && (isComplete || cluster)) return;

    const { servers, on } = this.reach(cluster);
    for (const server of servers) {
      for (const statement of this.sql.create(cluster, on)) await server.command(statement);
    }
    // A shard that was left out has no tables, and makes this fail.
    if (cluster) await this.server.value(this.sql.hasRows("captures"));
    for (const server of servers) await server.command(this.sql.mark(cluster, on));
  }

  /** The store's cluster, which is empty on a single server. */
  async open(): Promise<string> {
    const cluster = await this.#layout();
    if (cluster !== undefined) return cluster;
    throw this.error("unreadable", "there is no store here", "`profpipe store add` makes one.");
  }

  /**
   * Throws unless every table that has one of our names is ours. The mark is no proof, since the
   * first release marked any database. It says whether all our tables are there.
   */
  async checkOurs(cluster: string, onEveryServer: boolean): Promise<boolean> {
    const { servers, on } = this.reach(onEveryServer ? cluster : "");
    let isComplete = true;
    for (const server of servers) {
      isComplete = (await this.#checkServer(server, cluster, on && cluster)) && isComplete;
    }
    return isComplete;
  }

  /** The servers to send a statement to, and the clause with which one passes it on to the rest. */
  reach(cluster: string): { servers: Connection[]; on: string } {
    const on = cluster && this.#nodes.length === 0 ? ` ON CLUSTER ${quote(cluster)}` : "";
    return { servers: [...(cluster ? this.#nodes : []), this.server], on };
  }

  error(code: ProfpipeError["code"], reason: string, hint: Wording): ProfpipeError {
    return new ProfpipeError(code, reason, { source: this.server.name, hint });
  }

  async close(): Promise<void> {
    await Promise.all([this.server, ...this.#nodes].map((server) => server.close()));
  }

  /** The store's cluster, or `undefined` if there is no store. */
  async #layout(): Promise<string | undefined> {
    const tables = await this.server.value<Table[]>(this.sql.tables());
    if (!hasMark(this.server, tables)) return undefined;
    const [version, cluster] = await this.server.value<string[]>(this.sql.layout());
    checkVersion(Number(version), this.server.name);
    return cluster;
  }

  async #checkServer(server: Connection, cluster: string, across: string): Promise<boolean> {
    const definitions = this.sql.definitions(cluster);
    const list = (): Promise<Table[]> => server.value(this.sql.tables(across));
    const hasAll = (tables: Table[]): boolean =>
      definitions.every(({ name }) => tables.some(([other]) => other === name));

    const tables = await list();
    if (tables.length === 0) return false;
    const columns = await server.value<[string, string][]>(this.sql.columns(across));
    const isMarked = hasMark(server, tables);
    for (const definition of definitions) {
      const copies = tables.filter(([name]) => name === definition.name);
      const theirs = columns.flatMap(([name, column]) => (name === definition.name ? column : []));
      if (!isDefinedAs(definition, copies, theirs)) throw foreign(server, definition.name);
    }
    if (hasAll(tables)) return true;
    if (isMarked) return false;

    // We write no row until all tables are there, as by now they may be through another `add`.
    for (const [name, engine] of await server.value<Table[]>(this.sql.tables())) {
      if (engine === "Distributed" || !definitions.some((each) => each.name === name)) continue;
      const hasRows = await server.value<number>(this.sql.hasRows(name));
      if (hasRows && !hasAll(await list())) throw foreign(server, name);
    }
    return false;
  }

  async refuseReplicas(cluster: string, isNew: boolean): Promise<void> {
    const reason = await this.replicas(cluster, isNew);
    if (reason === undefined) return;
    const hint = `${NO_REPLICAS} A store needs one server a shard, and no replicated engine.`;
    throw this.error("usage", reason, hint);
  }

  /** What has replicas, if anything. A cluster can gain them later, and an engine can have its own. */
  async replicas(cluster: string, isNew: boolean): Promise<string | undefined> {
    const ofDatabase = await this.server.value<string[]>(this.sql.databaseEngine());
    const tables = isNew ? [] : await this.server.value<Table[]>(this.sql.tables());
    // Replicas that share their storage can be read whole, so a store that is there goes on.
    const pattern = isNew ? /^(Replicated|Shared)/ : /^Replicated/;
    const engine = [...ofDatabase, ...tables.map(([, engine]) => engine)].find((each) =>
      pattern.test(each),
    );
    if (engine) return `the database has replicas, by the engine ${engine}`;
    if (cluster === "") return undefined;
    const replicas = await this.server
      .value<number>(this.sql.replicas(cluster))
      .catch((error: unknown) => {
        // A user who is granted only the store's database must still be able to use it.
        if (!isNew && failedWith(error, ACCESS_DENIED)) return 1;
        throw error;
      });
    if (replicas > 0) return replicas > 1 ? `the cluster "${cluster}" has replicas` : undefined;
    const hint = "Clusters are named under remote_servers in its configuration.";
    throw this.error("usage", `the server has no cluster "${cluster}"`, hint);
  }
}

function hasMark(server: Connection, tables: readonly Table[]): boolean {
  const marks = tables.filter(([name]) => name === LAYOUT);
  if (marks.some(([, engine]) => engine !== "View")) throw foreign(server, LAYOUT);
  return marks.length > 0;
}

/**
 * @param copies - The table on each server that has it.
 * @param columns - Those of all the copies together.
 */
function isDefinedAs(ours: Definition, copies: Table[], columns: string[]): boolean {
  const key = ours.engine === "Distributed" ? "" : "day";
  const count = (column: string): number => columns.filter((each) => each === column).length;
  // ClickHouse Cloud puts "Shared" before the engine that it is asked for.
  const engines = [ours.engine, `Shared${ours.engine}`];
  return (
    copies.every(([, engine, partitionKey]) => engines.includes(engine) && partitionKey === key) &&
    columns.every((column) => ours.columns.includes(column)) &&
    ours.columns.every((column) => count(column) >= copies.length)
  );
}

function foreign({ name: source }: Connection, table: string): ProfpipeError {
  const reason = `the database has a table "${table}" that is not this store's`;
  return new ProfpipeError("usage", reason, { source, hint: NEW_DATABASE });
}
