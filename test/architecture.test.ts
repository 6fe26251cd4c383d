import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import config from "../biome.json";
import { ROOT } from "./support/binary.ts";
import { tempDir } from "./support/cleanup.ts";

/** The folders of docs/architecture.md, in its order. */
const architecture = await Bun.file(join(ROOT, "docs/architecture.md")).text();
const FOLDERS = Array.from(architecture.matchAll(/^\| `(\w+)\/` \|.*\.ts` \|$/gm), ([, folder]) => folder);

const FORMS = [
  (specifier) => `import { thing } from "${specifier}";`,
  (specifier) => `import type { Thing } from "${specifier}";`,
  (specifier) => `export * from "${specifier}";`,
  (specifier) => `await import("${specifier}");`,
];

/** Lints each `[folder, specifier]` in every form of import, and gives those that were let through. */
async function allowed(imports) {
  const root = tempDir();
  const probes = imports.flatMap(([folder, specifier], index) =>
    FORMS.map((form, variant) => ({
      path: `src/${folder}/probe${index}-${variant}.ts`,
      code: form(specifier),
    })),
  );
  await Bun.write(join(root, "biome.json"), JSON.stringify({ overrides: config.overrides }));
  await Promise.all(probes.map(({ path, code }) => Bun.write(join(root, path), code)));
  const biome = join(ROOT, "node_modules/@biomejs/biome/bin/biome");
  const lint = Bun.$`${process.execPath} ${biome} lint --reporter=github --max-diagnostics=none`;
  const report = await lint.cwd(root).nothrow().text();
  const refusals = report.match(/^::error title=lint\/style\/noRestrictedImports.*/gm)?.join("\n") ?? "";
  return probes.filter(({ path }) => !refusals.includes(path));
}

test("the architecture page lists every folder", () => {
  const folders = readdirSync(join(ROOT, "src")).filter((name) => !name.endsWith(".ts"));
  expect(FOLDERS.toSorted()).toEqual(folders.toSorted());
});

test("the linter refuses every import up the table, also from a nested folder", async () => {
  const upwards = FOLDERS.flatMap((folder, index) =>
    FOLDERS.slice(0, index).flatMap((above) => [
      [folder, `../${above}/file.ts`],
      [`${folder}/nested`, `../../${above}/nested/file.ts`],
    ]),
  );
  expect(await allowed(upwards)).toEqual([]);
});

test("the linter keeps from each folder what it should know nothing of", async () => {
  const foreign = [
    ["cli", "@a2a-js/sdk"],
    ["http", "../a2a/model.ts"],
    ["mcp", "@a2a-js/sdk/client"],
    ["bridge", "elysia"],
    ["translate", "../a2a/agent.ts"],
    ["translate", "../core/time.ts"],
    ["handles", "node:fs"],
    ["a2a", "@modelcontextprotocol/server"],
  ];
  expect(await allowed(foreign)).toEqual([]);
  expect(await allowed([["translate", "../a2a/model.ts"]])).toHaveLength(FORMS.length);
});
