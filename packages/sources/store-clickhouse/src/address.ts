import { ProfpipeError } from "@profpipe/core";

export interface Server {
  /** Of its HTTP interface. */
  readonly url: string;
  readonly user: string;
  readonly database: string;
}

const FORM = "Write clickhouse://HOST:PORT/DATABASE, or clickhouses:// for TLS.";

/** No error repeats the address, since what is wrong with it may be a password. */
export function parseServer(address: string): Server {
  const [place] = address.split("?");
  const url = URL.canParse(place) ? new URL(place) : undefined;
  if (url?.password || /[?&]password=/i.test(address)) {
    const hint = "Others could see it there. Set CLICKHOUSE_PASSWORD instead.";
    throw new ProfpipeError("usage", "the address must not hold a password", { hint });
  }
  const database = /^\/([\w-]+)\/?$/.exec(url?.pathname ?? "")?.[1];
  if (!url?.hostname || !/^clickhouses?:$/.test(url.protocol) || !database || url.hash) {
    const hint = `${FORM} The database's name may have letters, digits, _ and -.`;
    throw new ProfpipeError("usage", "this is no address of a ClickHouse database", { hint });
  }
  const [scheme, port] = url.protocol === "clickhouses:" ? ["https", 8443] : ["http", 8123];
  const user = decodeURIComponent(url.username);
  return { url: `${scheme}://${url.hostname}:${url.port || port}`, user, database };
}
