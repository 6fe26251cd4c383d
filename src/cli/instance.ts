import { createServices, type Services } from "../bridge/services.ts";
import { type Access, accessOf } from "../config/access.ts";
import { loadAgents } from "../config/agent-list.ts";
import { type Environment, type Flags, loadSettings } from "../config/load.ts";
import { sealKeyOf } from "../config/secrets.ts";
import { VERSION } from "../core/product.ts";
import { type Listener, listen } from "../http/listen.ts";
import { createLog, type Sink } from "../telemetry/log.ts";
import { Metrics } from "../telemetry/metrics.ts";
import { tracerFor } from "../telemetry/tracing.ts";

export interface Instance extends Listener {
  services: Services;
  access: Access;
}

/** Builds one HTTP bridge from its settings, and starts it listening. */
export async function startInstance(
  named: string[],
  flags: Flags,
  env: Environment,
  sink: Sink,
): Promise<Instance> {
  const settings = loadSettings(env, flags);
  const agents = await loadAgents(named, settings, env);
  const access = accessOf(settings, agents, env);
  const log = createLog(settings.logLevel, sink);
  const meters = new Metrics();
  const tracer = await tracerFor(env, settings.instanceId, log);
  const services = createServices(settings, agents, sealKeyOf(settings, env), { log, meters, tracer });
  const listener = await listen(services, access, meters);
  log.info("listening", {
    url: listener.url,
    instance: settings.instanceId,
    version: VERSION,
    agents: agents.length,
  });
  services.directory.warm();
  return { ...listener, services, access };
}
