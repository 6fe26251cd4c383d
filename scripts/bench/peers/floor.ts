// The least that any bridge on Bun could cost.
import { forward } from "./forward.ts";

const [agentUrl, port] = process.argv.slice(2);

Bun.serve({
  hostname: "127.0.0.1",
  port,
  async fetch(request) {
    const { id, params } = await request.json();
    return Response.json({ jsonrpc: "2.0", id, result: await forward(agentUrl, params) });
  },
});
