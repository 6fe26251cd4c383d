/** What an agent might answer, as JSON-RPC. */
export const replyWith = (result) => JSON.stringify({ jsonrpc: "2.0", id: 1, result });

export function taskIn(state, fields = {}) {
  return { id: "t1", contextId: "c1", status: { state: `TASK_STATE_${state}` }, ...fields };
}

export function eventStream(body, headers = {}) {
  return new Response(body, { headers: { "Content-Type": "text/event-stream", ...headers } });
}

export const eventOf = (json) => `data: ${json}\n\n`;

export const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
