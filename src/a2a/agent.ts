import type { AgentConfig } from "../config/agent.ts";
import type { Settings } from "../config/settings.ts";
import type { Caller } from "../core/caller.ts";
import { BridgeError, hasReason } from "../core/errors.ts";
import { shown } from "../core/hosts.ts";
import { inSeconds, sleep, withDeadline } from "../core/time.ts";
import { faultFields } from "../telemetry/log.ts";
import type { Telemetry, TraceHeaders } from "../telemetry/telemetry.ts";
import { unlessAborted } from "./abort.ts";
import { CardCache } from "./card-cache.ts";
import { Connection, type SendExchange } from "./connection.ts";
import { Credentials } from "./credentials.ts";
import { Discovery, type OnAttempt } from "./discovery.ts";
import { badReply } from "./events.ts";
import { type AgentEvent, type Message, type Part, type Task, valueIn } from "./model.ts";
import { Outage } from "./outage.ts";
import { isRefusal } from "./refusal.ts";
import { HISTORY_LENGTH, type Operation } from "./wire.ts";

/** On whose behalf a request goes to an agent, and for how long. */
export interface Errand {
  caller: Caller;
  trace: TraceHeaders;
  signal: AbortSignal;
  /** For a send that may outlive its call. It stops a message that has not left yet, and no other. */
  hangUp?: AbortSignal;
}

export interface AgentHooks {
  onCardChange?(): void;
  onCardAttempt?: OnAttempt;
}

const READ_RETRY_MS = [100, 400];

/** One configured agent. Whatever it speaks, this gives tasks and events in the one normal shape. */
export class Agent {
  readonly id: string;
  readonly cards: CardCache;
  readonly outage: Outage;
  readonly #credentials: Credentials;
  #connection?: Connection;

  constructor(
    readonly config: AgentConfig,
    private readonly settings: Settings,
    private readonly telemetry: Telemetry,
    hooks: AgentHooks = {},
  ) {
    const { log, meters } = telemetry;
    const agent = config.agent_id;
    this.id = agent;
    this.outage = new Outage(settings.upstreamSilenceMs);
    this.#credentials = new Credentials(config, settings);
    const discovery = new Discovery(config.base_url, this.#credentials, hooks.onCardAttempt);
    this.cards = new CardCache({
      discover: (signal) => discovery.find(signal),
      timeoutMs: settings.discoveryTimeoutMs,
      onChange({ card, url }) {
        log.info("card.loaded", { agent, url: shown(url), skills: card.skills.length });
        hooks.onCardChange?.();
      },
      onFailure(error) {
        if (!(error instanceof BridgeError))
          return log.error("card.failed", { agent, ...faultFields(error) });
        meters?.upstreamError(agent, error.reason);
        log.warn("card.failed", { agent, reason: error.reason, problem: error.message });
      },
    });
  }

  async connect(): Promise<Connection> {
    const card = await this.cards.get();
    if (this.#connection?.card !== card) {
      const next = new Connection(card, this.config);
      this.#connection?.close();
      this.#connection = next;
    }
    return this.#connection;
  }

  #connectUnless(signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    // Only a first card is waited for.
    return this.cards.current ? this.connect() : unlessAborted(signal, this.connect());
  }

  /** Sends a message once. Resolves when the reply, or the stream that answers it, has ended. */
  send(message: Message, errand: Errand, onEvent: SendExchange["onEvent"]): Promise<void> {
    const { caller, trace, signal, hangUp } = errand;
    return this.#reach({ caller, trace, signal: hangUp ?? signal }, async (connection, headers) => {
      try {
        await connection.send(message, { headers, signal, onEvent });
      } catch (error) {
        if (!isRefusal(error)) throw error;
        const secrets = Object.values(headers).flatMap((value) => value.split(" "));
        throw error.quoted([...secrets, connection.route.url.search, ...message.parts.map(wordsOf)]);
      }
    });
  }

  /** Follows a task until the agent ends the stream. Resolves at once if the agent does not stream. */
  async subscribe(taskId: string, errand: Errand, onEvent: (event: AgentEvent) => void): Promise<void> {
    const { caller, trace, signal } = errand;
    const connection = await this.#connectUnless(signal);
    if (!connection.card.streams) return;
    // Not counted as an upstream error when it fails: many agents refuse one, and polling takes over.
    await this.#credentials.asCaller(caller, signal, (headers) =>
      connection.request(
        { kind: "subscribe", taskId },
        { headers: { ...headers, ...trace }, signal, onEvent },
      ),
    );
  }

  async get(taskId: string, errand: Errand, historyLength = HISTORY_LENGTH): Promise<Task> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#taskFrom({ kind: "get", taskId, historyLength }, errand);
      } catch (error) {
        const delay = READ_RETRY_MS[attempt];
        if (delay === undefined || !hasReason(error, "agent_unreachable")) throw error;
        await sleep(delay, errand.signal);
      }
    }
  }

  cancel(taskId: string, errand: Errand): Promise<Task> {
    return this.#taskFrom({ kind: "cancel", taskId }, errand);
  }

  close(): void {
    this.cards.close();
    this.#connection?.close();
  }

  #taskFrom(operation: Exclude<Operation, { kind: "send" }>, errand: Errand): Promise<Task> {
    const { requestTimeoutMs } = this.settings;
    const timedOut = () =>
      new BridgeError("agent_timeout", `The agent did not answer within ${inSeconds(requestTimeoutMs)}.`);
    return this.#reach(errand, (connection, headers) =>
      withDeadline(requestTimeoutMs, timedOut, errand.signal, async (signal) => {
        let task: Task | undefined;
        const onEvent = (event: AgentEvent) => {
          if (event.kind === "task") task = event.task;
        };
        await connection.request(operation, { headers, signal, onEvent });
        if (task?.id !== operation.taskId) throw badReply("it does not hold the task that was asked for");
        return task;
      }),
    );
  }

  /** The errand's signal ends the waits for a card and a token. `request` chooses its own. */
  async #reach<T>(
    { caller, trace, signal }: Errand,
    request: (connection: Connection, headers: Record<string, string>) => Promise<T>,
  ): Promise<T> {
    try {
      const connection = await this.#connectUnless(signal);
      const result = await this.#credentials.asCaller(caller, signal, (headers) =>
        request(connection, { ...headers, ...trace }),
      );
      this.outage.record(undefined);
      return result;
    } catch (error) {
      if (error instanceof BridgeError) {
        this.outage.record(error);
        this.telemetry.meters?.upstreamError(this.id, error.reason);
      }
      throw error;
    }
  }
}

function wordsOf(part: Part): string {
  if (part.kind === "bytes") return part.bytes.toString("base64");
  return part.kind === "data" ? JSON.stringify(part.data) : String(valueIn(part));
}
