// Compares each library's public surface with its report in api/; with --update, rewrites those.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { libraries, root } from "../build/workspace.js";

const update = process.argv.includes("--update");
const reportFolder = join(root, "api");
mkdirSync(reportFolder, { recursive: true });

function configOf({ folder }) {
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(folder, "package.json"),
    configObject: {
      projectFolder: folder,
      mainEntryPointFilePath: join(folder, "dist/index.d.ts"),
      newlineKind: "lf",
      compiler: {
        overrideTsconfig: {
          compilerOptions: { target: "es2023", module: "nodenext", types: [], skipLibCheck: true },
          files: [join(folder, "dist/index.d.ts")],
        },
      },
      apiReport: {
        enabled: true,
        reportFolder,
        reportTempFolder: join(root, "out/api"),
        reportFileName: "<unscopedPackageName>",
        // A type that the surface mentions is part of it, exported or not.
        includeForgottenExports: true,
      },
    },
  });
}

// One compiler for all, since each would otherwise read core and the standard library again.
const compilerState = CompilerState.create(configOf(libraries[0]), {
  additionalEntryPoints: libraries.slice(1).map(({ folder }) => join(folder, "dist/index.d.ts")),
});

const changed = libraries.filter((library) => {
  const result = Extractor.invoke(configOf(library), {
    compilerState,
    localBuild: update,
    messageCallback: (message) => (message.handled = message.logLevel !== "error"),
  });
  return result.errorCount > 0 || (result.apiReportChanged && !update);
});

if (changed.length > 0) {
  const names = changed.map(({ manifest }) => manifest.name).join(", ");
  console.error(`The public API differs from api/ for: ${names}`);
  console.error("If that is meant, run `npm run api:update` and commit the reports.");
  process.exitCode = 1;
} else {
  console.log(`The API reports of ${libraries.length} packages are current.`);
}
