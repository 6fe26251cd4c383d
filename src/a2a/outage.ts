import { type BridgeError, hasReason } from "../core/errors.ts";

/** Failures further apart than this, and than the limit, are not one outage: nobody looked in between. */
const MIN_GAP_MS = 60_000;

/** How long an agent has been out of reach, as far as this instance has seen. */
export class Outage {
  #since = 0;
  #lastSeen = 0;

  constructor(private readonly limitMs: number) {}

  /** Notes how a request ended. */
  record(error: BridgeError | undefined): void {
    const now = Date.now();
    if (now - this.#lastSeen > Math.max(this.limitMs, MIN_GAP_MS)) this.#since = now;
    this.#lastSeen = isOutage(error) ? now : 0;
  }

  /** Whether `error` is part of an outage that is still short enough to sit out. */
  excuses(error: unknown): error is BridgeError {
    return isOutage(error) && Date.now() - this.#since < this.limitMs;
  }
}

function isOutage(error: unknown): boolean {
  return hasReason(error, "agent_unreachable", "agent_timeout");
}
