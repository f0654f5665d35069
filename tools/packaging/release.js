// Raises the versions that the changesets ask for, and puts their texts into the one changelog.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../build/workspace.js";

const changeset = (...args) =>
  execFileSync(join(root, "node_modules/.bin/changeset"), args, { cwd: root, stdio: "inherit" });

mkdirSync(join(root, "out"), { recursive: true });
changeset("status", "--output", "out/release.json");
const { changesets, releases } = JSON.parse(readFileSync(join(root, "out/release.json"), "utf8"));
const { newVersion } = releases.find(({ name }) => name === "profpipe") ?? releases[0];
changeset("version");

const path = join(root, "CHANGELOG.md");
const [title, ...older] = readFileSync(path, "utf8").split(/^(?=## )/m);
const texts = changesets.map(({ summary }) => summary).join("\n\n");
writeFileSync(path, [title.trimEnd(), `## ${newVersion}`, texts, older.join("")].join("\n\n"));
