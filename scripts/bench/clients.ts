// Clients that do as little as they can, so that the contender sets the pace and not its load.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { TOKEN } from "./contenders.ts";

export const MODERN = "2026-07-28";
export const LEGACY = "2025-11-25";
export const TOOL = "bench__echo";

/** Sends a request and gives its result. A JSON-RPC error or a tool's error is thrown. */
export type Client = (method: string, params?: object) => Promise<Record<string, never>>;

export function httpClient({ url }, { revision = MODERN, capabilities = {}, token = TOKEN } = {}): Client {
  const envelope = {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  const common = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": revision,
  };
  return async (method, params = {}) => {
    const subject = params.name ?? params.uri ?? params.taskId;
    const routing = { "mcp-method": method, ...(subject && { "mcp-name": subject }) };
    const modern = revision === MODERN;
    const response = await fetch(url, {
      method: "POST",
      headers: modern ? { ...common, ...routing } : common,
      body: framed(1, method, modern ? { ...params, _meta: envelope } : params),
    });
    const body = await response.text();
    assert.equal(response.status, 200, body);
    return resultIn(JSON.parse(body.startsWith("{") ? body : body.slice(body.lastIndexOf("\ndata: ") + 7)));
  };
}

/** One request at a time, in the newest revision that skillmap speaks. */
export async function stdioClient({ stdin, stdout }: Bun.Subprocess<"pipe", "pipe">): Promise<Client> {
  const lines = createInterface(Readable.fromWeb(stdout))[Symbol.asyncIterator]();
  const write = (line: string) => {
    stdin.write(`${line}\n`);
    stdin.flush();
  };
  let id = 0;
  const client: Client = async (method, params = {}) => {
    write(framed(++id, method, params));
    for (;;) {
      const { done, value } = await lines.next();
      assert(!done, "The server closed its output");
      const message = JSON.parse(value);
      if (message.id === id) return resultIn(message);
    }
  };
  const clientInfo = { name: "bench", version: "1" };
  await client("initialize", { protocolVersion: LEGACY, capabilities: {}, clientInfo });
  write(framed(undefined, "notifications/initialized", {}));
  return client;
}

export function ask(client: Client, message: string, name = TOOL) {
  return client("tools/call", { name, arguments: { message } });
}

/** Each message is new, so a reply that was kept or crossed with another's would not pass. */
export async function echo(client: Client, name = TOOL): Promise<void> {
  const message = crypto.randomUUID();
  const { content } = await ask(client, message, name);
  assert.equal(content[0].text, `echo ${message}`);
}

/** A trial of `echo` against a server. */
export function echoTrial(server: { url: string; pid: number }, options = {}) {
  const client = httpClient(server, options);
  return { pid: server.pid, call: () => echo(client) };
}

function framed(id: number | undefined, method: string, params: object): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}

function resultIn({ result, error }) {
  if (error || result.isError) throw new Error(`A call failed: ${JSON.stringify(error ?? result)}`);
  return result;
}
