export { ledger, type LedgerOptions } from "./ledger.js";
export type { Figures, Ledger, LedgerRow, LedgerTable } from "./table.js";
