import type { Turn } from "../bridge/call.ts";
import type { Reason } from "../core/errors.ts";
import type { Phase } from "../translate/phase.ts";
import type { Exchange } from "./exchange.ts";

export const TURN_META = "a2a-mcp-bridge/turn";

/** A result's closing block, for programs. */
export interface Facts {
  agent: string;
  outcome: (typeof OUTCOMES)[Phase["kind"]]["outcome"];
  state?: string;
  taskId?: string;
  contextId?: string;
  reason?: Reason;
}

export const OUTCOMES = {
  message: { outcome: "message", isError: false },
  working: { outcome: "working", isError: false },
  paused: { outcome: "interrupted", isError: false },
  completed: { outcome: "task", isError: false },
  failed: { outcome: "task", isError: true },
  canceled: { outcome: "task", isError: true },
  unknown: { outcome: "truncated", isError: true },
  lost: { outcome: "truncated", isError: true },
} as const satisfies Record<Phase["kind"], unknown>;

/** Puts how a turn came out in the call's log line. */
export function reportTurn({ report }: Exchange, turn: Turn): Pick<Facts, "outcome" | "state" | "reason"> {
  const { outcome } = OUTCOMES[turn.phase.kind];
  const reported = { outcome, state: turn.state, reason: reasonOf(turn) };
  Object.assign(report, reported, { contextId: turn.contextId });
  return reported;
}

/** The facts of a turn, which the call's log line then reports too. */
export function factsOf(exchange: Exchange, turn: Turn): Facts {
  const { outcome, state, reason } = reportTurn(exchange, turn);
  const contextId = exchange.tickets.sealConversation(exchange.call, turn);
  return { agent: turn.agent.id, outcome, state, taskId: turn.ticket?.handle, contextId, reason };
}

function reasonOf({ phase, refused }: Turn): Reason | undefined {
  if (phase.kind === "lost") return phase.error.reason;
  return phase.kind === "unknown" ? "unknown_state" : refused;
}
