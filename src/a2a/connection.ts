import { A2A_VERSION_HEADER, HTTP_EXTENSION_HEADER } from "@a2a-js/sdk";
import { LEGACY_HTTP_EXTENSION_HEADER } from "@a2a-js/sdk/compat/v0_3";
import type { AgentConfig } from "../config/agent.ts";
import type { Card } from "./card.ts";
import { httpWire } from "./http-wire.ts";
import type { AgentEvent, Message } from "./model.ts";
import { isRefusal } from "./refusal.ts";
import { type Route, routesOf } from "./route.ts";
import { type Exchange, HISTORY_LENGTH, type Operation, type Wire } from "./wire.ts";

/** How an event came: as a whole reply, or in a stream. A `lossy` stream cannot be trusted about `append`. */
export type Via = "reply" | "stream" | "lossy";

export interface SendExchange extends Omit<Exchange, "onEvent"> {
  onEvent(event: AgentEvent, via: Via): void;
}

/** The way to one agent, as one card describes it, corrected by what the agent turns out to speak. */
export class Connection {
  #routes: [Route, ...Route[]];
  readonly #wires = new Map<Route, Promise<Wire>>();

  constructor(
    readonly card: Card,
    private readonly config: AgentConfig,
  ) {
    this.#routes = routesOf(card, config);
  }

  get route(): Route {
    return this.#routes[0];
  }

  /** 0.3 servers file a failure where only a held send sees it, and some 1.0 servers cancel a dropped one. */
  startOf(route: Route): "detach" | "stream" {
    return this.config.start ?? (route.version === "0.3" && this.card.streams ? "stream" : "detach");
  }

  async send(message: Message, exchange: SendExchange): Promise<void> {
    let heard = false;
    const attempt = (streams: boolean) => (route: Route) => {
      const mode = this.startOf(route) === "detach" ? "detach" : streams ? "stream" : "block";
      const lossy = route.version === "0.3" && route.binding !== "jsonrpc";
      const via = mode !== "stream" ? "reply" : lossy ? "lossy" : "stream";
      const onEvent = (event: AgentEvent) => {
        heard = true;
        exchange.onEvent(event, via);
      };
      const { extensions } = this.config;
      return this.#run(route, { kind: "send", message, extensions, mode }, { ...exchange, onEvent });
    };
    try {
      await this.#inEitherVersion(attempt(this.card.streams), () => heard);
    } catch (error) {
      const streamed = this.card.streams && this.startOf(this.route) === "stream";
      if (heard || !streamed || !(isRefusal(error, "dialect") || isRefusal(error, "unsupported")))
        throw error;
      // The card promised streaming and the endpoint has none.
      await this.#inEitherVersion(attempt(false), () => heard);
    }
  }

  request(operation: Operation, exchange: Exchange): Promise<void> {
    return this.#inEitherVersion(
      (route) => this.#run(route, operation, exchange),
      () => false,
    );
  }

  close(): void {
    for (const wire of this.#wires.values()) wire.then((open) => open.close()).catch(() => {});
  }

  /** A request refused for its dialect was not processed, so even a send may be tried in the other version. */
  async #inEitherVersion(attempt: (route: Route) => Promise<void>, heard: () => boolean): Promise<void> {
    const [first, other] = this.#routes;
    try {
      await attempt(first);
    } catch (error) {
      if (!other || heard() || !isRefusal(error, "dialect")) throw error;
      await attempt(other);
      this.#routes = [other, first];
    }
  }

  async #run(route: Route, operation: Operation, exchange: Exchange): Promise<void> {
    let wire = this.#wires.get(route);
    if (!wire) {
      wire =
        route.binding === "grpc"
          ? import("./grpc-wire.ts").then(({ grpcWire }) => grpcWire(route))
          : httpWire(route);
      this.#wires.set(route, wire);
    }
    const headers: Record<string, string> = { ...exchange.headers, [A2A_VERSION_HEADER]: route.version };
    if (this.config.extensions.length > 0) {
      const name = route.version === "0.3" ? LEGACY_HTTP_EXTENSION_HEADER : HTTP_EXTENSION_HEADER;
      headers[name] = this.config.extensions.join(",");
    }
    const asked = operation.kind === "get" ? operation.historyLength : HISTORY_LENGTH;
    const onEvent = (event: AgentEvent) => {
      if (event.kind === "task") event.task.historyCut = stopsShort(event.task.history, asked);
      exchange.onEvent(event);
    };
    await (await wire).run(operation, { headers, signal: exchange.signal, onEvent });
  }
}

function stopsShort(history: Message[], asked: number): boolean {
  return history.length >= asked && !history.some((message) => message.role === "user");
}
