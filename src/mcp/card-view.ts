import type { Agent } from "../bridge/directory.ts";
import { listOf, objectOf } from "../core/json.ts";
import { clip } from "../core/text.ts";
import type { Exchange } from "./exchange.ts";

const MIN_DESCRIPTION = 40;

/** The card as it was served, less its signatures and hidden skills, and with the tool for each skill. */
export async function cardView({ catalog, settings }: Exchange, agent: Agent): Promise<string> {
  const card = await agent.cards.get();
  const { signatures: _, ...json } = card.json;
  const tools = new Map(catalog.of(agent).map(({ skillId, definition }) => [skillId, definition.name]));
  const served = listOf(json.skills);
  const skills = card.skills.flatMap(({ id, description }, index) => {
    if (!tools.has(id)) return [];
    return {
      ...objectOf(served[index]),
      id,
      description: agent.config.skills[id]?.description ?? description,
      tool: settings.tools === "skills" ? tools.get(id) : undefined,
    };
  });
  const whole = JSON.stringify({ ...json, skills });
  if (whole.length <= settings.inlineChars) return whole;

  // Too long for one result, so each skill gets a line, and its description what room there is.
  const room = Math.max(settings.inlineChars / (skills.length + 1) - 100, MIN_DESCRIPTION);
  const brief = (text = "") => clip(text, Math.floor(room));
  const lines = skills.map(({ id, tool, description }) => `${tool ?? id}: ${brief(description)}`);
  const heading = `${brief(card.name)}, with ${skills.length} skills, in brief. ${brief(card.description)}`;
  return clip([heading, ...lines].join("\n"), settings.inlineChars);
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
