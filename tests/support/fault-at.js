// A preload. At the write or request whose number is in FAULT_AT, the process is killed or, with
// FAULT=ENOSPC, the disk is full. A file that was being written is left cut in half.
import fs from "node:fs";
import http from "node:http";
import { syncBuiltinESMExports } from "node:module";

let left = Number(process.env.FAULT_AT);
const isFull = process.env.FAULT === "ENOSPC";

function watch(holder, name) {
  const original = holder[name];
  holder[name] = (...args) => {
    if (--left > 0 || (isFull && name === "rm")) return original(...args);
    if (name === "writeFile") fs.writeFileSync(args[0], args[1].slice(0, args[1].length >> 1));
    if (!isFull) process.kill(process.pid, "SIGKILL");
    return Promise.reject(Object.assign(new Error("no space left"), { code: "ENOSPC" }));
  };
}

for (const name of ["writeFile", "rename", "rm"]) watch(fs.promises, name);
watch(http, "request");
syncBuiltinESMExports();
