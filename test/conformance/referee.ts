import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterTest, tempDir } from "../support/cleanup.ts";

const SUITE = join(import.meta.dir, "node_modules/@modelcontextprotocol/conformance");

/**
 * Runs every server scenario that the suite lists for a revision, and gives the checks of each. The suite's own
 * verdict is not used, because it leaves out Tasks and every other scenario that it does not score.
 */
export async function runScenarios(url, revision) {
  const results = tempDir();
  const args = ["server", "--url", url, "--requirements", revision, "--output-dir", results];
  const suite = Bun.spawn([process.execPath, join(SUITE, "dist/index.js"), ...args], {
    stdout: "ignore",
    stderr: "pipe",
  });
  afterTest(() => suite.kill());
  const [errors] = await Promise.all([suite.stderr.text(), suite.exited]);

  const folders = readdirSync(results);
  return Promise.all(
    (await scenariosOf(revision)).map(async (name) => {
      const folder = folders.find((found) => new RegExp(`^server-${name}-\\d{4}-\\d\\d-\\d\\dT`).test(found));
      if (!folder) throw new Error(`The suite left no result for ${name}.\n${errors}`);
      return { name, checks: await Bun.file(join(results, folder, "checks.json")).json() };
    }),
  );
}

async function scenariosOf(revision) {
  const listed = Bun.YAML.parse(await Bun.file(join(SUITE, `requirements/${revision}.yaml`)).text());
  const unscored = listed.not_scored.filter(({ leg }) => leg === "server");
  return [...listed.server, ...unscored.map(({ scenario }) => scenario)];
}
