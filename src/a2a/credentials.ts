import type { AgentConfig } from "../config/agent.ts";
import type { Caller } from "../core/caller.ts";
import { hasReason } from "../core/errors.ts";
import { isRefusal } from "./refusal.ts";
import type { Tokens } from "./tokens.ts";

type Attempt<T> = (headers: Record<string, string>) => Promise<T>;

/** The headers that prove to one agent who is calling. The caller's own token is never among them. */
export class Credentials {
  readonly #config: AgentConfig;
  readonly #timeoutMs: number;
  #tokens?: Promise<Tokens>;

  constructor(config: AgentConfig, timeoutMs: number) {
    this.#config = config;
    this.#timeoutMs = timeoutMs;
  }

  /** For the card, which all callers share. */
  async asBridge<T>(attempt: Attempt<T>): Promise<T> {
    let hadToken = false;
    try {
      return await this.asCaller(undefined, (headers) => {
        hadToken = true;
        return attempt(headers);
      });
    } catch (error) {
      if (hadToken) throw error;
      // A client may be allowed to exchange tokens and nothing else, and most cards are public.
      return attempt(this.#config.headers).catch((refused: unknown) => {
        throw hasReason(refused, "agent_unauthorized") ? error : refused;
      });
    }
  }

  /** After a 401 the request was not processed, so it is safe to try once more with a new token. */
  async asCaller<T>(caller: Caller | undefined, attempt: Attempt<T>): Promise<T> {
    const { headers, oauth } = this.#config;
    if (!oauth) return attempt(headers);
    this.#tokens ??= import("./tokens.ts").then(({ Tokens }) => new Tokens(oauth, this.#timeoutMs));
    const tokens = await this.#tokens;
    const token = await tokens.get(caller);
    try {
      return await attempt(withToken(headers, token));
    } catch (error) {
      if (!isRefusal(error, "credentials")) throw error;
      return attempt(withToken(headers, await tokens.get(caller, token)));
    }
  }
}

/** The token replaces a configured `authorization` in any spelling, or the two would be sent as one value. */
function withToken(headers: Record<string, string>, token: string): Record<string, string> {
  const others = Object.entries(headers).filter(([name]) => name.toLowerCase() !== "authorization");
  return { ...Object.fromEntries(others), Authorization: `Bearer ${token}` };
}
