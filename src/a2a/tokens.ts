import { LRUCache } from "lru-cache";
import * as oauth from "oauth4webapi";
import type { OAuthConfig } from "../config/agent.ts";
import type { Caller } from "../core/caller.ts";
import { BridgeError, hasReason } from "../core/errors.ts";
import { shown } from "../core/hosts.ts";
import { withDeadline } from "../core/time.ts";

const TOKEN_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const MAX_CACHED = 10_000;
const ASSUMED_LIFETIME_S = 300;
const RENEWAL_MARGIN_MS = 30_000;

interface Token {
  value: string;
  renewAt: number;
}

/** Access tokens for one agent: the bridge's own, and with `token_exchange`, one for each caller. */
export class Tokens {
  readonly #cached = new LRUCache<string, Token>({ max: MAX_CACHED });
  readonly #pending = new Map<string, Promise<Token>>();

  constructor(
    private readonly config: OAuthConfig,
    private readonly timeoutMs: number,
  ) {}

  /** With no caller, the bridge's own token. `refused` is one that the agent has just turned down. */
  async get(caller: Caller | undefined, refused?: string): Promise<string> {
    const subject = this.config.grant === "token_exchange" ? caller : undefined;
    const key = subject ? JSON.stringify([subject.id, subject.grant?.scopes]) : "";
    const cached = this.#cached.get(key);
    if (cached && cached.value !== refused && Date.now() < cached.renewAt) return cached.value;

    let pending = this.#pending.get(key);
    if (!pending) {
      pending = (subject ? this.#exchange(subject) : this.#request("client_credentials", {}))
        .then((token) => {
          this.#cached.set(key, token);
          return token;
        })
        .finally(() => this.#pending.delete(key));
      this.#pending.set(key, pending);
    }
    return (await pending).value;
  }

  /** RFC 8693. An issuer that takes no actor token names the actor from the client that authenticated. */
  async #exchange({ grant }: Caller): Promise<Token> {
    if (!grant)
      throw new BridgeError("agent_unauthorized", "This agent needs a caller who signed in by OAuth.");
    const subject = { subject_token: grant.token, subject_token_type: ACCESS_TOKEN };
    try {
      const actor = { actor_token: await this.get(undefined), actor_token_type: ACCESS_TOKEN };
      return await this.#request(TOKEN_EXCHANGE, { ...subject, ...actor });
    } catch (error) {
      if (!hasReason(error, "agent_unauthorized")) throw error;
      return this.#request(TOKEN_EXCHANGE, subject);
    }
  }

  async #request(grant: string, parameters: Record<string, string>): Promise<Token> {
    const { token_url, client_id, client_secret, scope, audience, resource } = this.config;
    const server = { issuer: token_url, token_endpoint: token_url };
    const client = { client_id };
    const body = {
      ...parameters,
      ...(scope && { scope }),
      ...(audience && { audience }),
      ...(resource && { resource }),
    };
    const where = `The token endpoint ${shown(new URL(token_url))}`;
    const timedOut = () => new BridgeError("agent_timeout", `${where} did not answer in time.`);

    return withDeadline(this.timeoutMs, timedOut, undefined, async (signal) => {
      const askedAt = Date.now();
      let status = 0;
      try {
        const auth = oauth.ClientSecretBasic(client_secret);
        const options = { signal, [oauth.allowInsecureRequests]: true };
        const response = await oauth.genericTokenEndpointRequest(server, client, auth, grant, body, options);
        status = response.status;
        const issued = await oauth.processGenericTokenEndpointResponse(server, client, response);
        if (!/^[!-~]+$/.test(issued.access_token)) throw new TypeError("not a bearer token");
        const lifetimeMs = (issued.expires_in ?? ASSUMED_LIFETIME_S) * 1000;
        return {
          value: issued.access_token,
          renewAt: askedAt + lifetimeMs - Math.min(RENEWAL_MARGIN_MS, lifetimeMs / 2),
        };
      } catch (error) {
        signal.throwIfAborted();
        if (status === 0 || status === 429 || status >= 500) {
          throw new BridgeError("agent_unreachable", `${where} is not available.`);
        }
        const code = error instanceof oauth.ResponseBodyError && OAUTH_ERROR.test(error.error) && error.error;
        throw new BridgeError(
          "agent_unauthorized",
          `${where} issued no token (${code || `HTTP ${status}`}). Check the agent's oauth settings.`,
        );
      }
    });
  }
}

/** Only a registered error code is repeated, since anything else from the issuer may echo a secret. */
const OAUTH_ERROR =
  /^(invalid_(request|client|grant|scope|target)|unauthorized_client|unsupported_grant_type|access_denied)$/;
