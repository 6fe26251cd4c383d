import { sampleAgent } from "../../src/demo/agent.ts";

// For a container. The sample agent asks for no credentials, so compose.yaml publishes no port for it.
const agent = sampleAgent();
Bun.serve({
  hostname: process.env.AGENT_HOST ?? "127.0.0.1",
  port: process.env.AGENT_PORT ?? 8000,
  idleTimeout: 0,
  fetch: async (request) => agent(request, await request.text()),
});
