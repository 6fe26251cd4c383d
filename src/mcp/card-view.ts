import type { Agent } from "../bridge/directory.ts";
import { type JsonObject, listOf, objectOf } from "../core/json.ts";
import { clip } from "../core/text.ts";
import type { Exchange } from "./exchange.ts";

/** The card as it was served, less its signatures and hidden skills, and with the tool for each skill. */
export async function cardView({ catalog, settings }: Exchange, agent: Agent): Promise<JsonObject> {
  const card = await agent.cards.get();
  const { signatures: _, ...json } = card.json;
  const tools = new Map(catalog.of(agent).map(({ skillId, definition }) => [skillId, definition.name]));
  const served = listOf(json.skills);
  const skills = card.skills.flatMap(({ id, description }, index) => {
    if (!tools.has(id)) return [];
    return {
      ...objectOf(served[index]),
      description: agent.config.skills[id]?.description ?? description,
      tool: settings.tools === "skills" ? tools.get(id) : undefined,
    };
  });
  return { ...json, skills };
}

export async function agentList(agents: Agent[]): Promise<string> {
  await Promise.all(agents.map((agent) => agent.cards.awaitBriefly()));
  const lines = agents.map(({ id, cards: { current, problem } }) => {
    if (!current) return `${id}: not available. ${problem ?? "Its card has not arrived."}`;
    const about = current.description ? `. ${current.description}` : "";
    return `${id}: ${clip(current.name + about, 200).replace(/\s+/g, " ")}`;
  });
  return [...lines, "Call a2a_card with agent to see one's skills."].join("\n");
}
