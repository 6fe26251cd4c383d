import { LRUCache } from "lru-cache";
import type { OAuthConfig } from "../config/agent.ts";
import type { Caller } from "../core/caller.ts";
import { BridgeError, hasReason } from "../core/errors.ts";
import { type Token, TokenEndpoint } from "./token-endpoint.ts";

const TOKEN_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const MAX_CACHED = 10_000;

/** Access tokens for one agent: the bridge's own, and with `token_exchange`, one for each caller. */
export class Tokens {
  readonly #endpoint: TokenEndpoint;
  readonly #exchanges: boolean;
  readonly #cached: LRUCache<string, Token>;
  readonly #pending = new Map<string, Promise<Token>>();

  constructor(config: OAuthConfig, timeoutMs: number, maxCached = MAX_CACHED) {
    this.#endpoint = new TokenEndpoint(config, timeoutMs);
    this.#exchanges = config.grant === "token_exchange";
    this.#cached = new LRUCache({ max: maxCached });
  }

  /** With no caller, the bridge's own token. `refused` is one that has just been turned down. */
  async get(caller: Caller | undefined, refused?: string): Promise<string> {
    const subject = caller && this.#exchanges ? subjectTokenOf(caller) : undefined;
    // By token and not by subject: one person's tokens may differ in scope, tenant or role.
    const key = subject ? Bun.CryptoHasher.hash("sha256", subject, "base64") : "";
    if (refused !== undefined && this.#cached.peek(key)?.value === refused) this.#cached.delete(key);
    const cached = this.#cached.get(key);
    if (cached && Date.now() < cached.renewAt) return cached.value;
    try {
      return (await this.#fetchOnce(key, subject)).value;
    } catch (error) {
      // Renewal comes early so that a failed one costs nothing while the old token lasts.
      if (cached && Date.now() < cached.expiresAt) return cached.value;
      throw error;
    }
  }

  #fetchOnce(key: string, subject: string | undefined): Promise<Token> {
    let pending = this.#pending.get(key);
    if (!pending) {
      pending = (subject ? this.#exchange(subject) : this.#endpoint.request("client_credentials", {}))
        .then((token) => {
          this.#cached.set(key, token);
          return token;
        })
        .finally(() => this.#pending.delete(key));
      this.#pending.set(key, pending);
    }
    return pending;
  }

  /**
   * RFC 8693, with the bridge's own token as the actor. A refused delegation is never asked for again without
   * the actor, since that would ask to impersonate the caller.
   */
  async #exchange(subject: string): Promise<Token> {
    // Where the client may only exchange, the issuer knows the actor from the client that authenticated.
    const actor = await this.get(undefined).catch(unlessUnauthorized);
    try {
      return await this.#exchangeAs(actor, subject);
    } catch (error) {
      if (!actor || !hasReason(error, "agent_unauthorized")) throw error;
      // The issuer does not say which of the two tokens it refused, and only this one can be renewed.
      return this.#exchangeAs(await this.get(undefined, actor), subject);
    }
  }

  async #exchangeAs(actor: string | undefined, subject: string): Promise<Token> {
    const token = await this.#endpoint.request(TOKEN_EXCHANGE, {
      subject_token: subject,
      subject_token_type: ACCESS_TOKEN,
      ...(actor && { actor_token: actor, actor_token_type: ACCESS_TOKEN }),
    });
    if (token.value !== subject) return token;
    throw new BridgeError(
      "agent_unauthorized",
      "The issuer gave the caller's own token back, and that is never passed on. Set the agent's oauth audience.",
    );
  }
}

function subjectTokenOf({ grant }: Caller): string {
  if (grant) return grant.token;
  throw new BridgeError("agent_unauthorized", "This agent needs a caller who signed in by OAuth.");
}

function unlessUnauthorized(error: unknown): undefined {
  if (!hasReason(error, "agent_unauthorized")) throw error;
}
