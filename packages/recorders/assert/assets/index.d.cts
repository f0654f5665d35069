import type * as esm from "../dist/index.js" with { "resolution-mode": "import" };

export declare const assertNoLeak: typeof esm.assertNoLeak;
export type LeakError = esm.LeakError;
export type LeakOptions = esm.LeakOptions;
