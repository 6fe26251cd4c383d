// A minimal bridge as the SDKs' guides build one: Node, an McpServer for each request, and the A2A SDK's client.
import { createServer } from "node:http";
import { SendMessageRequest } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";

const [agentUrl, port] = process.argv.slice(2);
const client = await new ClientFactory().createFromUrl(agentUrl);
const inputSchema = z.object({ message: z.string() });

async function echo({ message: text }) {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const reply = await client.sendMessage(SendMessageRequest.fromJSON({ message }));
  const parts = reply.parts ?? reply.artifacts.flatMap((artifact) => artifact.parts);
  return { content: parts.map(({ content }) => ({ type: "text", text: content.value })) };
}

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "node-baseline", version: "1" });
  server.registerTool("bench__echo", { description: "Repeats a message.", inputSchema }, echo);
  return server;
});
createServer(toNodeHandler(handler)).listen(Number(port), "127.0.0.1");
