export { speedscopeImporter } from "./speedscope.js";
