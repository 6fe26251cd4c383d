import { headersFor, rpc, turnOf } from "./clients.ts";

const PING = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });

/** A request as an older client sends it, for tests of what comes before MCP. A `null` token sends none. */
export function post({ url }, { token, headers, body = PING } = {}) {
  return fetch(url, { method: "POST", headers: { ...headersFor(token), ...headers }, body });
}

export async function statusOf(bridge, options) {
  const response = await post(bridge, options);
  await response.bytes();
  return response.status;
}

/** The result of one tool call. */
export async function callTool(bridge, name, args, options) {
  const { result, error } = await rpc(bridge, "tools/call", { name, arguments: args }, options);
  if (error) throw new Error(`${name} failed: ${error.message}`);
  return result;
}

/** The reason in a JSON-RPC response, whether it holds an error or a tool's result. */
export function reasonIn({ result, error }) {
  return error ? error.data?.reason : result.isError && turnOf(result).reason;
}

/** The token in a request that an agent received. */
export function bearerOf({ headers }) {
  return headers.get("authorization")?.replace("Bearer ", "");
}

/** Every reason that a failure may give. */
export const REASONS =
  `tampered unknown_key unknown_version expired unknown_agent task_not_found task_terminal
  not_awaiting_input auth_required declined dismissed invalid_input agent_unreachable agent_timeout agent_silent
  agent_unauthorized agent_error agent_bad_reply unknown_state too_large overloaded`.split(/\s+/);
