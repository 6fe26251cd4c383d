import { BridgeError } from "../core/errors.ts";
import { MAX_CALLS } from "../core/limits.ts";

/** Bounds the calls in flight. With several agents, the last tenth is kept for those that hold few. */
export class Admission {
  readonly #held = new Map<string, number>();
  #total = 0;

  constructor(
    private readonly agents: number,
    private readonly limit = MAX_CALLS,
  ) {}

  heldBy(agentId: string): number {
    return this.#held.get(agentId) ?? 0;
  }

  async admit<T>(agentId: string, work: () => Promise<T>): Promise<T> {
    const crowding =
      this.agents > 1 && this.#total >= this.limit * 0.9 && this.heldBy(agentId) >= this.limit / 100;
    if (crowding || this.#total >= this.limit) {
      throw new BridgeError(
        "overloaded",
        "The bridge has too many calls in flight, and sent nothing. Try again shortly.",
      );
    }
    return this.hold(agentId, work);
  }

  /** Counts work that cannot be refused, such as a send that outlives its call. */
  async hold<T>(agentId: string, work: () => Promise<T>): Promise<T> {
    this.#count(agentId, 1);
    try {
      return await work();
    } finally {
      this.#count(agentId, -1);
    }
  }

  #count(agentId: string, change: number): void {
    this.#held.set(agentId, this.heldBy(agentId) + change);
    this.#total += change;
  }
}
