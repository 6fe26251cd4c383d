import type { Flags } from "../config/load.ts";
import { PRODUCT } from "../core/product.ts";
import { EXIT } from "./exit.ts";
import { type Instance, startInstance } from "./instance.ts";
import { firstSignal } from "./signals.ts";

/** After SIGTERM, how long a load balancer has to see `/readyz` fail before the port closes. */
const NOTICE_MS = 1000;

export async function serve(named: string[], flags: Flags): Promise<number> {
  const signal = firstSignal();
  const instance = await startInstance(named, flags, process.env, process.stderr);
  if (process.stdout.isTTY) printConnection(instance);
  return serveUntil(signal, instance);
}

export function printConnection({ url, access }: Instance): void {
  const header = access.mode === "token" ? ` --header "Authorization: Bearer ${access.token}"` : "";
  console.log(`\nServing MCP at ${url}\n\n  claude mcp add --transport http ${PRODUCT} ${url}${header}\n`);
}

export async function serveUntil(
  stop: Promise<NodeJS.Signals>,
  { services, drain }: Instance,
): Promise<number> {
  const { log, tracer } = services.telemetry;
  const signal = await stop;
  log.info("draining", { signal });
  await drain(signal === "SIGTERM" ? NOTICE_MS : 0);
  await tracer?.shutdown();
  log.info("stopped");
  return EXIT.ok;
}
