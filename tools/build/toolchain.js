// An input of every cached task. Nx itself reads the lockfile, which may be ahead of what is installed.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";

console.log(process.version, hash("sha256", readFileSync("node_modules/.package-lock.json")));
