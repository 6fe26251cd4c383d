import { serveSampleAgent } from "../../src/demo/agent.ts";
import { afterTest } from "./cleanup.ts";

/**
 * The sample agent, running `script` or else its own skills. `requests` holds every JSON-RPC request that reached
 * it, and `sent` the messages among them.
 */
export function startAgent(script = undefined, { intercept, ...options } = {}) {
  const requests = [];
  const agent = serveSampleAgent({
    ...options,
    script,
    intercept(request, body) {
      const call = request.method === "POST" ? JSON.parse(body) : undefined;
      if (call) requests.push({ ...call, headers: request.headers });
      return intercept?.(call, request);
    },
  });
  afterTest(agent.stop);
  return {
    ...agent,
    requests,
    get sent() {
      return requests.flatMap(({ params }) => params?.message ?? []);
    },
  };
}

/** Any HTTP server, for an agent that the SDK's server classes could not be made to play. */
export function startServer(fetch, options = {}) {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch, ...options });
  afterTest(() => server.stop(true));
  return { url: server.url.origin, port: server.port, stop: () => server.stop(true) };
}
