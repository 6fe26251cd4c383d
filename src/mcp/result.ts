import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/server";
import type { Turn } from "../bridge/call.ts";
import { closingOf } from "./closing.ts";
import type { Exchange } from "./exchange.ts";
import { factsOf, OUTCOMES, TURN_META } from "./facts.ts";

/** A turn as a plain result: the agent's answer in its own blocks, then the state and the next step. */
export async function resultOf(exchange: Exchange, turn: Turn, afterCancel = false): Promise<CallToolResult> {
  const { phase } = turn;
  const { blocks, cuts } = await exchange.artifacts.show(exchange.call, turn);
  const facts = factsOf(exchange, turn);
  const content: ContentBlock[] = [
    ...(exchange.abilities.resourceLinks ? blocks : blocks.map(linkAsText)),
    { type: "text", text: closingOf(turn, facts, cuts, afterCancel) },
  ];
  const nextOffset = cuts[0]?.head || undefined;
  const isError = OUTCOMES[phase.kind].isError && !(afterCancel && phase.kind === "canceled");
  return { content, isError, _meta: { [TURN_META]: { ...facts, nextOffset } } };
}

function linkAsText(block: ContentBlock): ContentBlock {
  if (block.type !== "resource_link") return block;
  const about = block.description ?? block.mimeType;
  return { type: "text", text: `${block.name}${about ? ` (${about})` : ""}: ${block.uri}` };
}
