import type { AgentConfig, OAuthConfig } from "../config/agent.ts";
import type { Settings } from "../config/settings.ts";
import type { Caller } from "../core/caller.ts";
import { BridgeError, hasReason } from "../core/errors.ts";
import { shown } from "../core/hosts.ts";
import { withDeadline } from "../core/time.ts";
import { unlessAborted } from "./abort.ts";
import { isRefusal } from "./refusal.ts";
import type { Tokens } from "./tokens.ts";

type Attempt<T> = (headers: Record<string, string>) => Promise<T>;

/** Makes a request with whatever headers prove who is calling. */
type Authorized = <T>(attempt: Attempt<T>) => Promise<T>;

/** The headers that prove to one agent who is calling. The caller's own token is never among them. */
export class Credentials {
  #tokens?: Promise<Tokens>;

  constructor(
    private readonly config: AgentConfig,
    private readonly settings: Settings,
  ) {}

  /**
   * For one search for the card, which all callers share. Most cards are public, and a client may be allowed to
   * exchange tokens and nothing else, so the search goes on without a token that is refused or takes half its time.
   */
  async asBridge(signal: AbortSignal): Promise<Authorized> {
    const { headers, oauth } = this.config;
    if (!oauth) return (attempt) => attempt(headers);
    const late = () =>
      new BridgeError(
        "agent_timeout",
        `The token endpoint ${shown(new URL(oauth.token_url))} did not answer in time.`,
      );
    try {
      await withDeadline(this.settings.discoveryTimeoutMs / 2, late, signal, (wait) =>
        this.#token(oauth, undefined, wait),
      );
      return (attempt) => this.asCaller(undefined, signal, attempt);
    } catch (noToken) {
      return (attempt) =>
        attempt(headers).catch((error: unknown) => {
          throw hasReason(error, "agent_unauthorized") ? noToken : error;
        });
    }
  }

  /** After a 401 the request was not processed, so it is safe to try once more with a new token. */
  async asCaller<T>(caller: Caller | undefined, signal: AbortSignal, attempt: Attempt<T>): Promise<T> {
    const { headers, oauth } = this.config;
    if (!oauth) return attempt(headers);
    const token = await this.#token(oauth, caller, signal);
    try {
      return await attempt(withToken(headers, token));
    } catch (error) {
      if (!isRefusal(error, "credentials")) throw error;
      return attempt(withToken(headers, await this.#token(oauth, caller, signal, token)));
    }
  }

  async #token(oauth: OAuthConfig, caller: Caller | undefined, signal: AbortSignal, refused?: string) {
    this.#tokens ??= import("./tokens.ts").then(
      ({ Tokens }) => new Tokens(oauth, this.settings.requestTimeoutMs),
    );
    return unlessAborted(signal, (await this.#tokens).get(caller, refused));
  }
}

/** The token replaces a configured `authorization` in any spelling, or the two would be sent as one value. */
function withToken(headers: Record<string, string>, token: string): Record<string, string> {
  const others = Object.entries(headers).filter(([name]) => name.toLowerCase() !== "authorization");
  return { ...Object.fromEntries(others), Authorization: `Bearer ${token}` };
}
