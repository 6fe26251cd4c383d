import * as oauth from "oauth4webapi";
import type { OAuthConfig } from "../config/agent.ts";
import { BridgeError } from "../core/errors.ts";
import { shown } from "../core/hosts.ts";
import { objectOf, parseJson, stringOf } from "../core/json.ts";
import { withDeadline } from "../core/time.ts";

const ASSUMED_LIFETIME_S = 300;
const RENEWAL_MARGIN_MS = 30_000;
/** Only a registered error code is repeated, since anything else from the issuer may echo a secret. */
const REGISTERED_ERROR =
  /^(invalid_(request|client|grant|scope|target)|unauthorized_client|unsupported_grant_type|access_denied)$/;

export interface Token {
  value: string;
  renewAt: number;
  expiresAt: number;
}

/** The client side of one agent's token endpoint (RFC 6749, section 3.2). */
export class TokenEndpoint {
  readonly #server: oauth.AuthorizationServer;
  readonly #client: oauth.Client;
  readonly #name: string;
  /** A client is registered for one of these, and nothing says which. The one that last worked comes first. */
  #ways: [oauth.ClientAuth, oauth.ClientAuth];

  constructor(
    private readonly config: OAuthConfig,
    private readonly timeoutMs: number,
  ) {
    const { token_url, client_id, client_secret } = config;
    this.#server = { issuer: token_url, token_endpoint: token_url };
    this.#client = { client_id };
    this.#name = `The token endpoint ${shown(new URL(token_url))}`;
    this.#ways = [oauth.ClientSecretBasic(client_secret), oauth.ClientSecretPost(client_secret)];
  }

  request(grant: string, parameters: Record<string, string>): Promise<Token> {
    const { scope, audience, resource } = this.config;
    const body = {
      ...parameters,
      ...(scope && { scope }),
      ...(audience && { audience }),
      ...(resource && { resource }),
    };
    const timedOut = () => new BridgeError("agent_timeout", `${this.#name} did not answer in time.`);

    return withDeadline(this.timeoutMs, timedOut, undefined, async (signal) => {
      const askedAt = Date.now();
      const options = { signal, [oauth.allowInsecureRequests]: true };
      const post = (way: oauth.ClientAuth) =>
        oauth.genericTokenEndpointRequest(this.#server, this.#client, way, grant, body, options);
      const [usual, other] = this.#ways;
      try {
        let reply = await replyOf(await post(usual));
        if (reply.status === 401 || reply.error === "invalid_client") {
          reply = await replyOf(await post(other));
          if (reply.status === 200) this.#ways = [other, usual];
        }
        return this.#tokenIn(reply, askedAt);
      } catch (error) {
        signal.throwIfAborted();
        throw error instanceof BridgeError ? error : this.#unavailable();
      }
    });
  }

  #tokenIn({ status, error, fields }: Reply, askedAt: number): Token {
    if (status === 429 || status >= 500) throw this.#unavailable();
    const value = stringOf(fields.access_token);
    if (status !== 200 || !value || !/^[!-~]+$/.test(value)) {
      throw new BridgeError(
        "agent_unauthorized",
        `${this.#name} issued no token (${error ?? `HTTP ${status}`}). Check the agent's oauth settings.`,
      );
    }
    const seconds = Number(fields.expires_in ?? ASSUMED_LIFETIME_S) || 0;
    const expiresAt = askedAt + seconds * 1000;
    return { value, expiresAt, renewAt: expiresAt - Math.min(RENEWAL_MARGIN_MS, seconds * 500) };
  }

  #unavailable(): BridgeError {
    return new BridgeError("agent_unreachable", `${this.#name} is not available.`);
  }
}

type Reply = Awaited<ReturnType<typeof replyOf>>;

/** The library's own reader would reject an ID token beside the access token, as it cannot know its issuer. */
async function replyOf(response: Response) {
  const fields = objectOf(parseJson(await response.text())) ?? {};
  const error = REGISTERED_ERROR.exec(stringOf(fields.error) ?? "")?.[0];
  return { status: response.status, error, fields };
}
