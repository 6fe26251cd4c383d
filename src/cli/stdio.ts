import { createServices } from "../bridge/services.ts";
import { refuseIdentitySettings } from "../config/access.ts";
import { loadAgents } from "../config/agent-list.ts";
import { type Flags, loadSettings } from "../config/load.ts";
import { sealKeyOf } from "../config/secrets.ts";
import { serveOverStdio } from "../mcp/stdio.ts";
import { createLog } from "../telemetry/log.ts";
import { tracerFor } from "../telemetry/tracing.ts";
import { EXIT } from "./exit.ts";
import { firstSignal } from "./signals.ts";

/** Long enough for waiting calls to write their handles, and for abandoned ones to log theirs. */
const PARTING_MS = 50;

export async function stdio(named: string[], flags: Flags): Promise<number> {
  const { env } = process;
  const settings = loadSettings(env, flags);
  const agents = await loadAgents(named, settings, env);
  refuseIdentitySettings(agents);
  const log = createLog(settings.logLevel, process.stderr);
  const tracer = await tracerFor(env, settings.instanceId, log);
  const services = createServices(settings, agents, sealKeyOf(settings, env), { log, tracer });
  services.directory.warm();

  await Promise.race([serveOverStdio(services, process.stdin, process.stdout), firstSignal()]);
  services.bridge.drain();
  await Bun.sleep(PARTING_MS);
  await tracer?.shutdown();
  return EXIT.ok;
}
