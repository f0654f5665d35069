// Jest's `require` cannot load ES modules, and its timers may be fake. Node.js's own are outside its sandbox.
const { createRequire } = require("node:vm").runInThisContext("process").getBuiltinModule("module");

module.exports = createRequire(__filename)("../dist/index.js");
