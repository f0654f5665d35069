import { fileURLToPath } from "node:url";

/** The path of a file in `assets`. Only a module directly under `src` finds it in a bundle too. */
export function asset(name: string): string {
  return fileURLToPath(new URL(`../assets/${name}`, import.meta.url));
}
