export { type ClickHouseOptions, clickhouseSources, clickhouseStore } from "./clickhouse.js";
export type { ConnectionOptions } from "./connection.js";
