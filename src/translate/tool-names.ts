import { MAX_TOOL_NAME } from "../config/agent.ts";
import { digest } from "../core/digest.ts";

const DIGEST_CHARS = 8;
const MAX_PREFIX = MAX_TOOL_NAME - DIGEST_CHARS - 1;

/** Whether `name` could have been derived for a skill of this agent. */
export function mayName(agentId: string, name: string): boolean {
  return name.startsWith(`${agentId}__`.slice(0, MAX_PREFIX));
}

/**
 * A name for each skill id, in order. They depend on this agent's card and the settings alone, never on
 * which other cards have arrived, so every instance gives the same ones.
 */
export function toolNames(agentId: string, skillIds: string[], reserved: ReadonlySet<string>): string[] {
  const spelt = skillIds.map((id) => {
    const words = id
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .split(/[^\w-]+/);
    return words.filter(Boolean).join("_");
  });
  const rivals = Map.groupBy(spelt, (slug) => slug);
  const taken = new Set<string>();
  const salts = new Map<string, number>();
  return skillIds.map((id, index) => {
    const slug = spelt[index] ?? "";
    const plain = `${agentId}__${slug}`;
    // Of two ids that are spelt alike, only one that needed no change keeps the plain name.
    const entitled = slug !== "" && (slug === id || rivals.get(slug)?.length === 1);
    const marked = (...salt: string[]) =>
      `${plain.slice(0, MAX_PREFIX)}-${digest(agentId, id, ...salt).slice(0, DIGEST_CHARS)}`;
    let name = entitled && plain.length <= MAX_TOOL_NAME ? plain : marked();
    while (taken.has(name) || reserved.has(name)) {
      salts.set(id, (salts.get(id) ?? 0) + 1);
      name = marked(String(salts.get(id)));
    }
    taken.add(name);
    return name;
  });
}
