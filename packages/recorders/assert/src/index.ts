export { assertNoLeak, type LeakError, type LeakOptions } from "./assert-no-leak.js";
