import assert from "node:assert/strict";
import { newSecret } from "../../src/config/secrets.ts";
import type { Script } from "../../src/demo/executor.ts";
import { type CountingAgent, countingAgent } from "./agent.ts";
import { Member } from "./member.ts";

/** Starts something that spreads requests over these loopback ports. */
export type Balancer = (ports: number[]) => Promise<{ url: string; stop(): Promise<unknown> }>;

export interface FleetOptions {
  /** The command line that runs the product. */
  command: string[];
  balancer: Balancer;
  size?: number;
  /** SIGINT drains as SIGTERM does, less the second's notice that only a fleet under load needs. */
  drainSignal?: NodeJS.Signals;
  /** What the agent does, if not the sample skills. */
  script?: Script;
}

/** Bridges in processes of their own, behind a load balancer and in front of the sample agent, all on loopback. */
export class Fleet {
  readonly token = newSecret();
  readonly agent: CountingAgent;
  readonly members: Member[];
  #keys = { current: newSecret(), previous: "" };
  #front?: Awaited<ReturnType<Balancer>>;

  constructor(private readonly options: FleetOptions) {
    this.agent = countingAgent(options.script);
    const environment = () => ({
      BRIDGE_AGENTS_CONFIG: JSON.stringify([{ agent_id: "demo", base_url: this.agent.url }]),
      BRIDGE_TOKEN: this.token,
      BRIDGE_STATE_KEY: this.#keys.current,
      BRIDGE_STATE_KEY_PREVIOUS: this.#keys.previous,
    });
    this.members = Array.from(
      { length: options.size ?? 3 },
      (_, index) => new Member(`bridge-${index + 1}`, options.command, environment),
    );
  }

  /** The MCP endpoint, at the load balancer. */
  get url(): string {
    assert(this.#front, "The fleet has not been started");
    return `${this.#front.url}/mcp`;
  }

  async start(): Promise<void> {
    await Promise.all(this.members.map((member) => member.start()));
    this.#front = await this.options.balancer(this.members.map(({ port }) => port));
  }

  member(name: string | undefined): Member {
    const member = this.members.find((known) => known.name === name);
    assert(member, `There is no instance named ${name}`);
    return member;
  }

  /** The two rolling restarts of a key rotation. `afterEach` runs whenever one more member is back. */
  async rotateKey(afterEach?: (step: 1 | 2, member: Member) => Promise<void>): Promise<void> {
    const [old, fresh] = [this.#keys.current, newSecret()];
    for (const step of [1, 2] as const) {
      this.#keys = step === 1 ? { current: old, previous: fresh } : { current: fresh, previous: old };
      for (const member of this.members) {
        await member.drain(this.options.drainSignal);
        await member.start();
        await afterEach?.(step, member);
      }
    }
  }

  /** How many handles the running processes have opened with a previous key, by their own metrics. */
  async previousKeyUses(): Promise<number> {
    let uses = 0;
    for (const { url } of this.members) {
      const response = await fetch(`${url}/metrics`, { headers: { Authorization: `Bearer ${this.token}` } });
      uses += Number(/^bridge_previous_key_handles_total (\d+)$/m.exec(await response.text())?.[1]);
    }
    return uses;
  }

  async close(): Promise<void> {
    await Promise.all([this.#front?.stop(), ...this.members.map((member) => member.close())]);
    await this.agent.stop();
  }
}
