export { demangler } from "./demangler.js";
