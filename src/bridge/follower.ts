import type { Agent, Errand } from "../a2a/agent.ts";
import type { Via } from "../a2a/connection.ts";
import { badReply } from "../a2a/events.ts";
import type { AgentEvent, Message } from "../a2a/model.ts";
import { isRefusal } from "../a2a/refusal.ts";
import { BridgeError, hasReason } from "../core/errors.ts";
import { settlesWithin, sleep } from "../core/time.ts";
import type { Phase } from "../translate/phase.ts";
import type { Observation } from "./observation.ts";

const FIRST_POLL_MS = 25;
const MAX_POLL_MS = 1000;
/** A subscription can stay open and deliver nothing, so a quiet one is checked by reads this far apart. */
const FIRST_CHECK_MS = 1000;
const MAX_CHECK_MS = 15_000;
/** A subscription that ends sooner than this is not tried again. */
const USEFUL_SUBSCRIPTION_MS = 1000;

export interface Ending {
  phase: Phase;
  /** Only this connection saw the failure, and the task would read as working for ever. */
  stuck?: boolean;
}

/** Takes one turn to its end: by the send's own stream, then by subscription where that works, else by polling. */
export class Follower {
  /** The send, until the agent closes it. */
  sending?: Promise<void>;
  /** The agent has shown that it has the message, or there was none to send. */
  delivered = true;

  /** Events may have been missed or misread, so the task is read before the turn is reported. */
  #doubt?: "missed" | "misread";
  #wanted = true;

  constructor(
    private readonly agent: Agent,
    private readonly errand: Errand,
    private readonly seen: Observation,
    private readonly onEvent: (event: AgentEvent, isNews: boolean, via: Via) => void,
  ) {}

  /** Nobody waits any more: see the send out, and learn no more than whether it left the task stuck. */
  stopAfterSend(): void {
    this.#wanted = false;
  }

  async run(message: Message | undefined): Promise<Ending> {
    const { seen } = this;
    const broke = message && (await this.#send(message));
    if (!seen.task && broke) return { phase: { kind: "lost", error: broke } };
    if (!broke && seen.endsInMessage && seen.goesOn) return { phase: { kind: "message" } };
    if (!seen.task) throw badReply("its stream ended with nothing in it");
    if (!this.#wanted && !isRefusal(broke)) return { phase: seen.phase, stuck: seen.orphanedFailure };
    try {
      if (message && seen.goesOn) await this.#read(seen.task.id).catch(broke ? undefined : tolerateRefusal);
      if (isRefusal(broke) && seen.goesOn) return { phase: { kind: "lost", error: broke }, stuck: true };
      await this.#follow(seen.task.id);
      if (this.#doubt && !seen.orphanedFailure) await this.#confirm(seen.task.id);
    } catch (error) {
      if (!(error instanceof BridgeError) || error.reason === "too_large") throw error;
      return { phase: { kind: "lost", error: isRefusal(broke) ? broke : error } };
    }
    return { phase: seen.phase, stuck: seen.orphanedFailure };
  }

  /** Resolves when the send is over or has ended the turn, with the error if it broke off after delivery. */
  async #send(message: Message): Promise<BridgeError | undefined> {
    const ended = Promise.withResolvers<void>();
    let over = false;
    this.delivered = false;
    this.seen.noteSent(message);
    this.sending = this.agent
      .send(message, this.errand, (event, via) => {
        if (over) return this.onEvent(event, true, via);
        const isNews = this.seen.take(event, !this.delivered);
        this.delivered = true;
        if (via === "lossy" && event.kind === "artifact") this.#doubt = "misread";
        this.onEvent(event, isNews, via);
        over = via !== "reply" && event.kind !== "artifact" && !this.seen.goesOn;
        if (over) ended.resolve();
      })
      .finally(() => {
        this.sending = undefined;
      });
    try {
      await Promise.race([this.sending, ended.promise]);
      this.delivered = true;
      return undefined;
    } catch (error) {
      if (!this.delivered || !(error instanceof BridgeError) || error.reason === "too_large") throw error;
      return error;
    }
  }

  async #follow(taskId: string): Promise<void> {
    let subscribing = true;
    let pollMs = FIRST_POLL_MS;
    while (this.seen.goesOn) {
      this.errand.signal.throwIfAborted();
      if (subscribing) {
        const startedAt = Date.now();
        await this.#subscribe(taskId);
        subscribing = Date.now() - startedAt >= USEFUL_SUBSCRIPTION_MS;
      } else {
        await sleep(pollMs, this.errand.signal);
        pollMs = Math.min(pollMs * 1.5, MAX_POLL_MS);
      }
      if (this.seen.goesOn) await this.#read(taskId);
    }
  }

  async #subscribe(taskId: string): Promise<void> {
    const stop = new AbortController();
    const ended = Promise.withResolvers<void>();
    let quiet = true;
    let over = false;
    const signal = AbortSignal.any([this.errand.signal, stop.signal]);
    const stream = this.agent.subscribe(taskId, { ...this.errand, signal }, (event) => {
      if (over) return;
      quiet = false;
      // What the agent sent between its snapshot and the first update may be missing, or be there twice.
      if (event.kind !== "task") this.#doubt ??= "missed";
      this.onEvent(event, this.seen.take(event, false), "stream");
      over = event.kind !== "artifact" && !this.seen.goesOn;
      if (over) ended.resolve();
    });
    const done = Promise.race([stream, ended.promise]);
    try {
      for (let ms = FIRST_CHECK_MS; !(await settlesWithin(ms, done)); ms = Math.min(ms * 2, MAX_CHECK_MS)) {
        if (quiet && (await this.#endedUnannounced(taskId))) return;
        quiet = true;
      }
      await done;
    } catch (error) {
      if (!(error instanceof BridgeError) || hasReason(error, "too_large")) throw error;
    } finally {
      over = true;
      stop.abort();
    }
  }

  /** Only a change of state is taken from this read: its artifacts may overlap events that are on their way. */
  async #endedUnannounced(taskId: string): Promise<boolean> {
    const { status } = await this.agent.get(taskId, this.errand);
    const held = this.seen.task?.status;
    return status.state !== held?.state || status.timestamp !== held.timestamp;
  }

  async #read(taskId: string): Promise<void> {
    const task = await this.agent.get(taskId, this.errand);
    this.#doubt = undefined;
    this.onEvent({ kind: "task", task }, this.seen.takeRead(task), "reply");
  }

  async #confirm(taskId: string): Promise<void> {
    const task = await this.agent.get(taskId, this.errand).catch((error: unknown) => {
      if (this.#doubt === "misread") throw error;
    });
    // A read that lags behind the stream knows less than the stream did.
    if (task && task.status.state === this.seen.task?.status.state) this.seen.takeRead(task);
  }
}

/** A task can be too new for a read to find, and a subscription may work where reads do not. */
function tolerateRefusal(error: unknown): void {
  if (!isRefusal(error)) throw error;
}
