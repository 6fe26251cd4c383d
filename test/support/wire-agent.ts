import { startServer } from "./agents.ts";
import { startBridge } from "./bridge.ts";
import { connect } from "./clients.ts";

export const CARD_PATH = "/.well-known/agent-card.json";

const METHODS = {
  "1.0": {
    SendMessage: "send",
    SendStreamingMessage: "stream",
    GetTask: "get",
    CancelTask: "cancel",
    SubscribeToTask: "subscribe",
  },
  "0.3": {
    "message/send": "send",
    "message/stream": "stream",
    "tasks/get": "get",
    "tasks/cancel": "cancel",
    "tasks/resubscribe": "subscribe",
  },
};

export function cardOf(version, fields = {}) {
  const where =
    version === "1.0"
      ? { supportedInterfaces: [{ url: "/rpc", protocolBinding: "JSONRPC", protocolVersion: version }] }
      : { url: "/rpc", protocolVersion: "0.3.0" };
  return { name: "Wire agent", skills: [{ id: "work" }], capabilities: {}, ...where, ...fields };
}

export const STREAMS = { capabilities: { streaming: true } };

/**
 * A JSON-RPC agent that sends exactly what a test says, right or wrong. Each of `send`, `stream`, `get`, `cancel`
 * and `subscribe` is a result, a Response, or a function from the request's params to either. The rest are unknown.
 */
export function startWireAgent({ version = "0.3", cardPath = CARD_PATH, card, ...replies }) {
  const calls = [];
  const served = card?.name ? card : cardOf(version, { ...(replies.stream && STREAMS), ...card });
  const server = startServer(async (request) => {
    const url = new URL(request.url);
    if (request.method === "GET" && url.pathname === cardPath) return Response.json(served);
    if (request.method === "GET" || url.pathname !== "/rpc") return new Response(null, { status: 404 });
    const { id, method, params } = await request.json();
    const kind = METHODS[version][method];
    calls.push({ kind, method, params, url, headers: request.headers, signal: request.signal });
    const reply = replies[kind] ?? rpcError(-32601);
    const result = typeof reply === "function" ? await reply(params, request) : reply;
    return result instanceof Response ? result : Response.json({ jsonrpc: "2.0", id, result });
  });
  return {
    ...server,
    calls,
    get sent() {
      return calls.flatMap(({ kind, params }) => (kind && params.message) || []);
    },
  };
}

export function rpcError(code, message = "", status = 200) {
  return Response.json({ jsonrpc: "2.0", id: 1, error: { code, message } }, { status });
}

/** A stream of results. A string goes out as it is, and a promise holds the stream up until it resolves. */
export function sse(...events) {
  async function* frames() {
    for (const event of events) {
      if (event instanceof Promise) await event;
      else yield typeof event === "string" ? event : frame(event);
    }
  }
  return new Response(frames(), { headers: { "Content-Type": "text/event-stream" } });
}

export const frame = (result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id: 1, result })}\n\n`;

export const text = (words, metadata = undefined) => ({ kind: "text", text: words, metadata });
export const data = (value, metadata = undefined) => ({ kind: "data", data: value, metadata });
const partsOf = (parts) => parts.map((part) => (typeof part === "string" ? text(part) : part));

export function says(...parts) {
  return { kind: "message", role: "agent", messageId: crypto.randomUUID(), parts: partsOf(parts) };
}
export const asks = (...parts) => ({ ...says(...parts), role: "user" });
export const artifact = (artifactId, ...parts) => ({ artifactId, parts: partsOf(parts) });

export function task(state, { message, ...fields } = {}) {
  return { kind: "task", id: "t1", contextId: "c1", status: { state, message }, ...fields };
}
export const done = (...parts) => task("completed", { artifacts: [artifact("a", ...parts)] });

export function status(state, message = undefined, fields = {}) {
  return { kind: "status-update", taskId: "t1", contextId: "c1", status: { state, message }, ...fields };
}
export function chunk(id, part, append = undefined) {
  return { kind: "artifact-update", taskId: "t1", contextId: "c1", artifact: artifact(id, part), append };
}

/** A client of a new bridge to one agent. `entry` adds to the agent's entry in the list. */
export async function reach(agent, { env, client: options, ...entry } = {}) {
  const bridge = await startBridge([{ agent_id: "demo", base_url: agent.url, ...entry }], env);
  const client = await connect(bridge, options);
  const ask = (words = "Go", more = {}) => client.call("a2a_ask", { text: words, ...more });
  return { bridge, client, ask };
}

/** Starts a wire agent and asks it one thing. */
export async function askWire(replies, entry = {}) {
  const agent = startWireAgent(replies);
  const reached = await reach(agent, entry);
  return { agent, ...reached, result: await reached.ask() };
}

export async function skillToolsOf(client) {
  const { tools } = await client.listTools(undefined, { cacheMode: "bypass" });
  return tools.filter(({ name }) => !name.startsWith("a2a_"));
}
