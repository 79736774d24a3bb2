// Compiles src twice: into dist/esm for `import`, and into dist/cjs for `require`.
import { execSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
execSync("tsc", { stdio: "inherit" });
execSync("tsc --noCheck --module commonjs --outDir dist/cjs", { stdio: "inherit" });
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs" }\n');
