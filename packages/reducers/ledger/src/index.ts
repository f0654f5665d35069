export { ledger, type LedgerOptions } from "./ledger.js";
export type { LedgerFigures, Ledger, LedgerRow, LedgerTable } from "./table.js";
