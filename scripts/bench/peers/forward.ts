/** A tool call as one blocking A2A send, with nothing checked. */
export async function forward(agentUrl: string, { arguments: { message: text } }) {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const response = await fetch(`${agentUrl}/rpc`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "A2A-Version": "1.0" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } }),
  });
  const { result } = await response.json();
  const { parts } = result.message ?? result.task.artifacts[0];
  return { content: [{ type: "text", text: parts[0].text }] };
}
