import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import type { Script } from "../../src/demo/executor.ts";
import { build } from "../build.ts";
import { Fleet } from "./fleet.ts";
import { findNginx, nginxBalancer } from "./nginx.ts";

/** Compiles the binary, runs `work` on three of it behind nginx, and exits: with 1 if anything threw. */
export async function withRealFleet(work: (fleet: Fleet) => Promise<void>, script?: Script): Promise<never> {
  const nginx = findNginx();
  if (!nginx) {
    console.error(
      "This needs nginx. Install it with `sudo apt-get install nginx-light` or `brew install nginx`.",
    );
    process.exit(1);
  }
  const dir = mkdtempSync(join(tmpdir(), "bridge-fleet-"));
  // Under root, nginx's worker runs as another user.
  chmodSync(dir, 0o755);
  process.on("exit", () => rmSync(dir, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }

  const binary = join(dir, "a2a-mcp-bridge");
  await build(binary);
  const fleet = new Fleet({ command: [binary], balancer: nginxBalancer(nginx, dir), script });
  try {
    await fleet.start();
    console.log(
      `nginx at ${fleet.url}, round robin over ${fleet.members.map(({ name }) => name).join(", ")}`,
    );
    await work(fleet);
  } catch (error) {
    console.error(`\nFAILED: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
  await fleet.close();
  process.exit();
}
