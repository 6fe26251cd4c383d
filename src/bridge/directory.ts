import { Agent } from "../a2a/agent.ts";
import type { AgentConfig } from "../config/agent.ts";
import type { Settings } from "../config/settings.ts";
import type { Caller } from "../core/caller.ts";
import { BridgeError } from "../core/errors.ts";
import { clip } from "../core/text.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";

export type { Agent };

/** The configured agents, and which of them each caller may see. Every way to an agent leads through here. */
export class Directory {
  readonly all: readonly Agent[];
  readonly #byId: Map<string, Agent>;
  readonly #listeners = new Set<(agent: Agent) => void>();

  constructor(configs: AgentConfig[], settings: Settings, telemetry: Telemetry) {
    this.all = configs.map((config) => {
      const onCardChange = () => {
        for (const listener of this.#listeners) listener(agent);
      };
      const agent: Agent = new Agent(config, settings, telemetry, { onCardChange });
      return agent;
    });
    this.#byId = new Map(this.all.map((agent) => [agent.id, agent]));
  }

  visibleTo(caller: Caller): Agent[] {
    return this.all.filter((agent) => maySee(caller, agent));
  }

  /** With no id, the caller's only agent. One that the caller may not see is reported as one that does not exist. */
  find(caller: Caller, id: string | undefined): Agent {
    const named = id === undefined ? undefined : this.#byId.get(id);
    if (named && maySee(caller, named)) return named;
    const visible = this.visibleTo(caller);
    if (id === undefined && visible.length === 1 && visible[0]) return visible[0];
    const choice = `Your agents: ${clip(visible.map((agent) => agent.id).join(", "), 2000) || "none"}.`;
    throw id === undefined && visible.length > 1
      ? new BridgeError("invalid_input", `Say which agent, with the argument agent. ${choice}`)
      : new BridgeError("unknown_agent", `There is no such agent. ${choice}`);
  }

  /** Returns the function that stops listening. */
  onCardChange(listener: (agent: Agent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Starts fetching every card, without waiting for any. */
  warm(): void {
    for (const agent of this.all) void agent.cards.awaitBriefly();
  }

  close(): void {
    for (const agent of this.all) agent.close();
  }
}

/** A caller with no grant is the operator at a terminal: serving such callers a scoped agent is refused at start. */
export function maySee({ grant }: Caller, { config }: Agent): boolean {
  return !config.required_scope || !grant || grant.scopes.includes(config.required_scope);
}
