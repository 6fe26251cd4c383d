import type { Log } from "./log.ts";
import type { Tracer } from "./telemetry.ts";

type Environment = Record<string, string | undefined>;

/** A tracer if the standard `OTEL_*` variables ask for one. Otherwise nothing of OpenTelemetry is loaded. */
export async function tracerFor(env: Environment, instanceId: string, log: Log): Promise<Tracer | undefined> {
  const exporters = env.OTEL_TRACES_EXPORTER?.trim().toLowerCase();
  const hasEndpoint = Boolean(
    env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim() || env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim(),
  );
  const wanted = exporters ? exporters.split(/\s*,\s*/).includes("otlp") : hasEndpoint;
  if (!wanted || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return undefined;
  return (await import("./otlp.ts")).otlpTracer(instanceId, log);
}
