import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { setGlobalErrorHandler, W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { PRODUCT, VERSION } from "../core/product.ts";
import { settlesWithin } from "../core/time.ts";
import type { Log } from "./log.ts";
import type { TraceHeaders, Tracer } from "./telemetry.ts";

const FLUSH_MS = 2000;

/** One span for each MCP request, exported over OTLP. */
export function otlpTracer(instanceId: string, log: Log): Tracer {
  setGlobalErrorHandler(() => log.warn("traces.export_failed"));
  const own = { "service.name": PRODUCT, "service.version": VERSION, "service.instance.id": instanceId };
  const provider = new TracerProvider({
    resource: resourceFromAttributes(own).merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter() })],
  });
  const tracer = provider.getTracer(PRODUCT, VERSION);
  const propagator = new W3CTraceContextPropagator();

  return {
    start(method, parent) {
      const context = propagator.extract(ROOT_CONTEXT, parent, defaultTextMapGetter);
      const span = tracer.startSpan(method, { kind: SpanKind.SERVER }, context);
      const headers: TraceHeaders = {};
      propagator.inject(trace.setSpan(context, span), headers, defaultTextMapSetter);
      return {
        headers,
        end({ tool, agent, taskId, outcome, reason }) {
          if (tool) span.updateName(`${method} ${tool}`);
          span.setAttributes({
            "mcp.method.name": method,
            "gen_ai.tool.name": tool,
            "a2a.agent": agent,
            "a2a.task.id": taskId,
            "bridge.outcome": outcome,
            "error.type": reason,
          });
          if (outcome === "error" || outcome === "truncated") span.setStatus({ code: SpanStatusCode.ERROR });
          span.end();
        },
      };
    },
    async shutdown() {
      await settlesWithin(FLUSH_MS, provider.shutdown());
    },
  };
}
