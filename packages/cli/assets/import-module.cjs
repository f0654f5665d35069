// The bundle runs as a plain script, which has no `import()` of its own.
module.exports = (url) => import(url);
