import { createTaskSessionFromClient } from "@modelcontextprotocol/ext-tasks/client";
import { afterTest } from "./cleanup.ts";
import { ELICITATION, MODERN, TASKS } from "./clients.ts";

export const TASK_CAPABILITIES = { ...TASKS, ...ELICITATION };

/** The official Tasks client, on a connected `client`. It leaves sending to its host, which is done here. */
export function taskSession(client, onElicit = undefined) {
  const { transport } = client;
  const waiting = new Map();
  const onmessage = transport.onmessage;
  transport.onmessage = (message, extra) => (waiting.get(message.id) ?? onmessage)(message, extra);

  const session = createTaskSessionFromClient(client, {
    endpointId: "test",
    v2RequestFraming: {
      protocolVersion: MODERN,
      clientInfo: { name: "test", version: "1" },
      clientCapabilities: TASK_CAPABILITIES,
    },
    onInputRequest: onElicit && (({ params }) => onElicit(params)),
    rawDispatch: (request) =>
      new Promise((resolve, reject) => {
        const id = `task-${waiting.size}`;
        waiting.set(id, ({ result, error }) =>
          resolve(error ? { kind: "error", error } : { kind: "result", result }),
        );
        const name = request.params.taskId;
        const headers = name ? { "Mcp-Name": name } : undefined;
        transport.send({ ...request, jsonrpc: "2.0", id }, { headers }).catch(reject);
      }),
  });
  afterTest(() => session.close());
  return session;
}
