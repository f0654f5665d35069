export { pprofImporter } from "./pprof.js";
