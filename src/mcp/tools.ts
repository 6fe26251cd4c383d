import {
  type CallToolRequest,
  ProtocolError,
  ProtocolErrorCode,
  type Tool,
} from "@modelcontextprotocol/server";
import { BridgeError } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import { clip } from "../core/text.ts";
import { errorResult } from "./errors.ts";
import type { Exchange } from "./exchange.ts";
import { GENERIC_TOOLS } from "./generic-tools.ts";
import { sendable } from "./observe.ts";
import { present, resume, type ToolResult } from "./present.ts";
import { reportProgress } from "./progress.ts";

export async function listTools({ catalog, directory, settings, call }: Exchange): Promise<Tool[]> {
  const skills = settings.tools === "skills" ? await catalog.list(call.caller) : [];
  const agentIds = directory.visibleTo(call.caller).map(({ id }) => id);
  return [
    ...skills.map(({ definition }) => definition),
    ...Array.from(GENERIC_TOOLS.values(), (tool) => tool.define(agentIds)),
  ];
}

export async function callTool(exchange: Exchange, params: CallToolRequest["params"]): Promise<ToolResult> {
  const stopProgress = reportProgress(exchange);
  try {
    const requestState = exchange.request.requestState<string>();
    const result =
      requestState === undefined
        ? runTool(exchange, params.name, params.arguments ?? {})
        : resume(exchange, requestState);
    return sendable(exchange, await result);
  } catch (error) {
    if (error instanceof BridgeError) return errorResult(exchange, error);
    throw error;
  } finally {
    stopProgress();
  }
}

async function runTool(exchange: Exchange, name: string, given: JsonObject): Promise<ToolResult> {
  const { bridge, catalog, tickets, settings, call, report } = exchange;
  const generic = GENERIC_TOOLS.get(name);
  if (generic) {
    report.tool = name;
    return generic.run(exchange, given);
  }
  const listed = settings.tools === "skills" ? await catalog.find(call, name) : undefined;
  if (!listed) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${clip(name, 100)}`);
  // Only a name that exists is logged, since any other is the caller's own text.
  report.tool = name;

  const { agent, tool } = listed;
  const { parts, contextId } = tool.read(given);
  const conversation = contextId ? tickets.openConversation(call, contextId, agent.id) : undefined;
  return present(exchange, (wait) =>
    bridge.start(call, agent, { parts, conversation, skillId: tool.skillId }, wait),
  );
}
