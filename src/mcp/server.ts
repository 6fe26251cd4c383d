import { GetTaskParamsSchema } from "@modelcontextprotocol/core/ext/tasks";
import { Server, type ServerContext, type ServerOptions } from "@modelcontextprotocol/server";
import { TASKS_EXTENSION_ID } from "@modelcontextprotocol/server/ext/tasks";
import type { Services } from "../bridge/services.ts";
import { BridgeError } from "../core/errors.ts";
import { VERSION } from "../core/product.ts";
import { resourceOf } from "../translate/content.ts";
import { schemaValidator } from "../translate/schema.ts";
import { protocolError } from "./errors.ts";
import type { Exchange, Peer } from "./exchange.ts";
import { observe, sendable } from "./observe.ts";
import { cancelTask, getTask, updateTask } from "./tasks.ts";
import { callTool, listTools } from "./tools.ts";

const INSTRUCTIONS =
  "These tools reach A2A agents. Each result gives the agent's answer, then a last block with the state and " +
  "the next call to make. If a task is still working, call a2a_task with wait: true, and never repeat the " +
  "request. Answer an agent's question with a2a_ask and its taskId, asking the user first when the choice is " +
  "theirs. Pass contextId to continue a conversation. Copy ids exactly. Never send credentials to an agent.";

const LEGACY: ServerOptions = {
  instructions: INSTRUCTIONS,
  jsonSchemaValidator: schemaValidator,
  capabilities: { tools: { listChanged: true }, resources: {} },
};
const MODERN: ServerOptions = {
  ...LEGACY,
  capabilities: { ...LEGACY.capabilities, extensions: { [TASKS_EXTENSION_ID]: {} } },
};

/** The SDK hands `inputResponses` over beside the params, so all three task methods take just the id. */
const TASK_PARAMS = { params: GetTaskParamsSchema };

/** One is built for every HTTP request, so its handlers look tools up and it costs the same for any number. */
export function createServer(services: Services, peer: Peer, era: "legacy" | "modern"): Server {
  const server = new Server(
    { name: services.settings.name, version: VERSION },
    era === "modern" ? MODERN : LEGACY,
  );
  const handler =
    <Request, Result>(serve: (exchange: Exchange, request: Request) => Promise<Result>) =>
    (request: Request, context: ServerContext) =>
      observe(services, peer, server, context, (exchange) => serve(exchange, request));

  server.setRequestHandler(
    "tools/list",
    handler(async (exchange) => ({ tools: await listTools(exchange) })),
  );
  server.setRequestHandler(
    "tools/call",
    handler((exchange, { params }) => callTool(exchange, params)),
  );
  server.setRequestHandler(
    "resources/read",
    handler((exchange, { params }) => readResource(exchange, params.uri)),
  );
  // A link exists only in the result that gave it.
  server.setRequestHandler("resources/list", () => ({ resources: [] }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  if (era === "modern") {
    server.setRequestHandler(
      "tasks/get",
      TASK_PARAMS,
      handler((exchange, { taskId }) => getTask(exchange, taskId)),
    );
    server.setRequestHandler(
      "tasks/update",
      TASK_PARAMS,
      handler((exchange, { taskId }) => updateTask(exchange, taskId)),
    );
    server.setRequestHandler(
      "tasks/cancel",
      TASK_PARAMS,
      handler((exchange, { taskId }) => cancelTask(exchange, taskId)),
    );
  }
  return server;
}

async function readResource(exchange: Exchange, uri: string) {
  try {
    return sendable(exchange, {
      contents: [resourceOf(await exchange.artifacts.open(exchange.call, uri), uri)],
    });
  } catch (error) {
    if (!(error instanceof BridgeError)) throw error;
    throw protocolError(exchange, error, { uri });
  }
}
