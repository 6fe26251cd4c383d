import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { logAbandoned, type Ticket, type Turn, type Wait, waitOf } from "../bridge/call.ts";
import { BridgeError } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import { MAX_TIMER_MS } from "../core/limits.ts";
import { replyTo } from "../translate/reply.ts";
import { type Elicitation, elicitationOf, inputRequestsOf, replyOf } from "./elicitation.ts";
import { protocolError } from "./errors.ts";
import type { Exchange } from "./exchange.ts";
import { reportTurn } from "./facts.ts";
import { resultOf } from "./result.ts";
import { createdTask } from "./tasks.ts";

export type ToolResult = CallToolResult | InputRequiredResult;

/** Clients give up on a call after this many rounds of questions. */
const MAX_ROUNDS = 8;

/** Runs an operation, and presents its turn in the best way that the client has declared. */
export async function present(
  exchange: Exchange,
  operation: (wait: Wait) => Promise<Turn>,
): Promise<ToolResult> {
  const wait = waitFor(exchange);
  return presentTurn(exchange, await operation(wait), wait, 0);
}

/** A call that comes back with a `requestState` answers its question. Its arguments were sent the first time. */
export async function resume(exchange: Exchange, requestState: string): Promise<ToolResult> {
  const { ticket, key, round } = openQuestion(exchange, requestState);
  return answerWith(exchange, ticket, key, exchange.request.inputResponses, waitFor(exchange), round);
}

async function answerWith(
  exchange: Exchange,
  ticket: Ticket,
  key: string,
  responses: JsonObject | undefined,
  wait: Wait,
  round: number,
): Promise<ToolResult> {
  const response = replyOf(responses).responseTo(key);
  const turn = await exchange.bridge.answer(exchange.call, ticket, replyTo(key, response), wait);
  // A sign-in can outlast its acknowledgement, and is not put to the person again.
  const unchanged = response && turn.phase.kind === "paused" && turn.phase.pause.key === key;
  return unchanged ? resultOf(exchange, turn) : presentTurn(exchange, turn, wait, round);
}

function waitFor({ peer, abilities }: Exchange): Wait {
  return { ...waitOf(peer.waitMs), eager: abilities.tasks };
}

/** A model never sees a `requestState`, so a bad one is the client's error and not a tool result. */
function openQuestion(exchange: Exchange, requestState: string) {
  try {
    return exchange.tickets.openQuestion(exchange.call, requestState);
  } catch (error) {
    throw error instanceof BridgeError ? protocolError(exchange, error) : error;
  }
}

/** `round` counts the questions that this call has put so far. */
async function presentTurn(exchange: Exchange, turn: Turn, wait: Wait, round: number): Promise<ToolResult> {
  const { abilities, call, tickets } = exchange;
  const { phase, ticket } = turn;
  const asked = turn.refused ? undefined : elicitationOf(phase, abilities);
  if (abilities.tasks && phase.kind === "lost") throw protocolError(exchange, phase.error);
  if (abilities.tasks && ticket && (asked || phase.kind === "working"))
    return createdTask(exchange, ticket, turn);

  if (!ticket || !asked || round >= MAX_ROUNDS) return resultOf(exchange, turn);
  if (abilities.roundTrips) {
    reportTurn(exchange, turn);
    const requestState = tickets.sealQuestion(call, ticket, asked.key, round + 1);
    return { resultType: "input_required", inputRequests: inputRequestsOf(asked), requestState };
  }
  const response = await elicit(exchange, asked, wait);
  if (!response && call.signal.aborted) logAbandoned(exchange.telemetry.log, call, turn.contextId);
  if (!response) return resultOf(exchange, turn);
  return answerWith(exchange, ticket, asked.key, { [asked.key]: response }, wait, round + 1);
}

/** Asks over an older stdio connection. If that fails or outlasts the wait, the question goes to the model. */
async function elicit({ request }: Exchange, { params }: Elicitation, { until }: Wait): Promise<unknown> {
  const timeout = Math.min(until - Date.now(), MAX_TIMER_MS);
  if (timeout <= 0) return undefined;
  return request
    .send({ method: "elicitation/create", params }, { timeout, signal: request.signal })
    .catch(() => undefined);
}
