import { BridgeError } from "../core/errors.ts";
import { inSeconds } from "../core/time.ts";

/** The silence limit within one wait: a clock that starts again whenever the agent says something new. */
export class Silence {
  /** When the agent last said something new in this wait, if it has. */
  newsAt?: number;
  #timer?: Timer;

  constructor(
    readonly limitMs: number,
    private readonly startedAt: number,
  ) {}

  /** News only moves the date, and the timer catches up when it fires, so a busy stream costs no timers. */
  start(onLimit: () => void, ms = this.limitMs): void {
    this.#timer = setTimeout(() => {
      const left = (this.newsAt ?? this.startedAt) + this.limitMs - Date.now();
      if (left > 0) this.start(onLimit, left);
      else onLimit();
    }, ms);
  }

  noteNews(): void {
    this.newsAt = Date.now();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  error(): BridgeError {
    const problem = `The agent has reported nothing new for over ${inSeconds(this.limitMs)}. It may be stuck.`;
    return new BridgeError("agent_silent", problem);
  }
}
