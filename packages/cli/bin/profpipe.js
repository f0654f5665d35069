#!/usr/bin/env node
// CommonJS, because starting Node.js's ES module loader takes longer than a small report.
const { loadProgram } = require("./load-program.js");

const { program } = loadProgram(`${__dirname}/../bundle`);
program.run(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
