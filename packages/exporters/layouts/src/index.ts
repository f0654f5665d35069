export { hashlinkLayout, type HashlinkLayoutOptions } from "./hashlink.js";
export { heapstatLayout } from "./heapstat.js";
export { juliaLayout, type JuliaLayoutOptions } from "./julia/layout.js";
export { luauLayout } from "./luau.js";
export { zigLayout } from "./zig.js";
