import { afterAll, afterEach } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeBinary } from "./binary.ts";

const pending = [];

/** Runs `undo` when the current test ends, last registered first. */
export function afterTest(undo) {
  pending.push(undo);
}

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), "bridge-test-"));
  afterTest(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

// bunfig.toml preloads this file, which makes the hooks apply to the whole run.
afterEach(async () => {
  for (const undo of pending.splice(0).reverse()) await undo();
});
afterAll(removeBinary);
