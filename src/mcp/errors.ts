import { type CallToolResult, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { Call } from "../bridge/call.ts";
import { BridgeError } from "../core/errors.ts";
import type { Exchange } from "./exchange.ts";
import { TURN_META } from "./facts.ts";

/** The one place where a failure becomes a JSON-RPC error. */
export function protocolError(
  { call, report }: Exchange,
  error: unknown,
  extra?: { uri: string },
): ProtocolError {
  if (error instanceof ProtocolError) return error;
  const known = error instanceof BridgeError ? error : undefined;
  report.reason = known?.reason;
  const code = known?.isCallerFault ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError;
  // Some clients drop `data`, so the handle is in the message too.
  const message = withHandle(known?.forCaller ?? "The bridge met an internal error, and logged it.", call);
  return new ProtocolError(code, message, { reason: known?.reason, taskId: call.ticket?.handle, ...extra });
}

/** From a tool, a failure is a result, so that the model can act on it. */
export function errorResult({ call, report }: Exchange, error: BridgeError): CallToolResult {
  const { reason } = error;
  Object.assign(report, { outcome: "error", reason });
  return {
    isError: true,
    content: [{ type: "text", text: withHandle(error.forCaller, call) }],
    _meta: { [TURN_META]: { agent: call.agentId, taskId: call.ticket?.handle, reason } },
  };
}

function withHandle(text: string, { ticket }: Call): string {
  return ticket ? `${text}\nThe task's taskId is "${ticket.handle}".` : text;
}
