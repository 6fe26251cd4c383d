import type { Agent } from "../a2a/agent.ts";
import type { Via } from "../a2a/connection.ts";
import type { AgentEvent, Message, Task } from "../a2a/model.ts";
import { BridgeError } from "../core/errors.ts";
import { inSeconds, settlesWithin } from "../core/time.ts";
import type { Fields, Log } from "../telemetry/log.ts";
import { lastUpdateOf } from "../translate/pause.ts";
import { type Phase, phaseOf } from "../translate/phase.ts";
import { progressOf } from "../translate/progress.ts";
import type { Call, Wait } from "./call.ts";
import { Follower } from "./follower.ts";
import type { Observation } from "./observation.ts";
import type { Tickets } from "./tickets.ts";

/** An eager caller stays this long with a streaming send, whose quick ending a later read may not show. */
const STREAM_GRACE_MS = 200;
/** How long a send gets to be taken while draining, to close after its turn, or a stuck task to be cancelled. */
const COURTESY_MS = 1000;
const NEVER = new AbortController().signal;

export interface WatchContext {
  tickets: Tickets;
  log: Log;
  silenceMs: number;
}

export interface Draining {
  /** The callers may read nothing more, so each handle is logged as well as handed back. */
  hungUp: boolean;
}

/** The clocks around one turn: the caller's wait limit and hang-up, and the agent's silence. */
export class Watch {
  readonly #upstream = new AbortController();
  readonly #result = Promise.withResolvers<Phase>();
  readonly #follower: Follower;
  readonly #startedAt = Date.now();
  #newsAt?: number;
  #silenceTimer?: Timer;
  #leaveTimer?: Timer;
  #leaveAt = Infinity;
  #eager: boolean;
  #overdue = false;
  #hungUp = false;
  #settled = false;

  constructor(
    private readonly context: WatchContext,
    private readonly agent: Agent,
    private readonly call: Call,
    private readonly seen: Observation,
    wait: Wait,
  ) {
    const errand = {
      caller: call.caller,
      trace: call.trace,
      signal: this.#upstream.signal,
      hangUp: call.signal,
    };
    this.#follower = new Follower(agent, errand, seen, (event, isNews, via) =>
      this.#onEvent(event, isNews, via),
    );
    this.#eager = wait.eager === true;
    this.#leaveBy(wait.until);
  }

  /** A send that the agent has not closed. It is kept after the caller has left, since some agents stop without it. */
  get heldSend(): Promise<void> | undefined {
    return this.#follower.sending;
  }

  /** Resolves with where the turn stands when it ends, or when the caller leaves. */
  run(message?: Message): Promise<Phase> {
    this.call.signal.addEventListener("abort", this.#leave);
    this.#listenFor(this.context.silenceMs);
    void this.#work(message);
    return this.#result.promise;
  }

  /** Hands the caller its handle as soon as there is one. */
  hurry({ hungUp }: Draining): void {
    this.#hungUp ||= hungUp;
    this.#eager = true;
    this.#leaveBy(Date.now() + (this.#follower.delivered ? 0 : COURTESY_MS));
  }

  async #work(message: Message | undefined): Promise<void> {
    try {
      const { phase, stuck } = await this.#follower.run(message);
      if (stuck) await this.#cancelStuckTask();
      this.#settle(phase);
      const { sending } = this.#follower;
      // An agent carries on in the same stream after a sign-in. After any other ending it should close it.
      const signIn = phase.kind === "paused" && phase.pause.need === "sign-in";
      if (sending) await (signIn ? sending : settlesWithin(COURTESY_MS, sending));
    } catch (error) {
      if (this.#settled && !this.#upstream.signal.aborted) this.#logUnseen(error);
      this.#settle(error instanceof Error ? error : new Error("The turn was aborted"));
    } finally {
      clearTimeout(this.#silenceTimer);
      if (this.#follower.sending) this.#upstream.abort();
    }
  }

  #onEvent(event: AgentEvent, isNews: boolean, via: Via): void {
    const { call, seen } = this;
    if (isNews) this.#newsAt = Date.now();
    if (this.#settled) return;
    if (seen.task && seen.task.id !== call.ticket?.ref.taskId) {
      this.context.tickets.issue(call, this.agent, seen.task.id, seen.task.contextId, this.#startedAt);
    }
    if (isNews) call.onProgress?.(progressOf(event));
    if (!seen.task || !(this.#overdue || this.#eager)) return;
    // A stream is left by way of a timer, so that the rest of what has already arrived is read first.
    if (via !== "reply") this.#leaveBy(Date.now() + (this.#overdue ? 0 : STREAM_GRACE_MS));
    else if (event.kind !== "message") this.#leave();
  }

  #leaveBy(time: number): void {
    if (time >= this.#leaveAt || this.#settled) return;
    this.#leaveAt = time;
    clearTimeout(this.#leaveTimer);
    this.#leaveTimer = setTimeout(this.#leave, Math.max(0, time - Date.now()));
  }

  readonly #leave = (): void => {
    const { task, phase, goesOn } = this.seen;
    this.#leaveAt = Infinity;
    this.#overdue = true;
    // With no task there is no handle to leave with, and an ending that has come is about to be reported.
    if (!task || !goesOn) return;
    const watched = phase.kind === "working" && !this.#eager && !this.call.signal.aborted;
    this.#settle(watched && this.#wentSilent(task) ? this.#silence() : phase);
    const { sending } = this.#follower;
    if (!sending) this.#upstream.abort();
    else this.#follower.stopAfterSend();
  };

  /** The silence limit across waits. Where the agent dates nothing, the handle's date stands for its last news. */
  #wentSilent(task: Task): boolean {
    const { call, agent, context } = this;
    const dated = lastUpdateOf(task);
    const age = Date.now() - (dated ?? call.ticket?.ref.createdAt ?? this.#startedAt);
    if (this.#newsAt === undefined) return age > context.silenceMs;
    if (dated === undefined && age > context.silenceMs / 2) {
      context.tickets.issue(call, agent, task.id, task.contextId, this.#newsAt);
    }
    return false;
  }

  #listenFor(ms: number): void {
    this.#silenceTimer = setTimeout(() => {
      const left = (this.#newsAt ?? this.#startedAt) + this.context.silenceMs - Date.now();
      if (left > 0) return this.#listenFor(left);
      const error = this.#silence();
      const { task, messages } = this.seen;
      // A pause that outlasts its answer is put again, and Messages that never closed are not thrown away.
      const phase = task && this.#follower.delivered ? phaseOf(task, Infinity) : undefined;
      this.#settle(
        phase?.kind === "paused" ? phase : !task && messages.length > 0 ? { kind: "lost", error } : error,
      );
      this.#upstream.abort(error);
    }, ms);
  }

  #silence(): BridgeError {
    const limit = inSeconds(this.context.silenceMs);
    return new BridgeError(
      "agent_silent",
      `The agent has reported nothing new for over ${limit}. It may be stuck.`,
    );
  }

  #settle(outcome: Phase | Error): void {
    if (this.#settled) return;
    this.#settled = true;
    clearTimeout(this.#leaveTimer);
    this.call.signal.removeEventListener("abort", this.#leave);
    if (this.#hungUp || this.call.signal.aborted) {
      this.context.log.info("call.abandoned", { ...this.#ids(), handle: this.call.ticket?.handle });
    }
    if (outcome instanceof Error) this.#result.reject(outcome);
    else this.#result.resolve(outcome);
  }

  async #cancelStuckTask(): Promise<void> {
    this.context.log.warn("task.failed_unrecorded", this.#ids());
    const { caller, trace } = this.call;
    await settlesWithin(
      COURTESY_MS,
      this.agent.cancel(this.seen.task?.id ?? "", { caller, trace, signal: NEVER }),
    );
  }

  #logUnseen(error: unknown): void {
    const reason = error instanceof BridgeError ? error.reason : undefined;
    this.context.log.warn("send.failed", { ...this.#ids(), reason });
  }

  #ids(): Fields {
    const { task } = this.seen;
    return {
      caller: this.call.caller.name,
      agent: this.agent.id,
      taskId: task?.id,
      contextId: task?.contextId,
    };
  }
}
