import { timingSafeEqual } from "node:crypto";
import { bearerAuthChallengeResponse, OAuthError, OAuthErrorCode } from "@modelcontextprotocol/server";
import type { Access } from "../config/access.ts";
import { type Caller, SHARED_CALLER } from "../core/caller.ts";
import type { Log } from "../telemetry/log.ts";

export interface Identity {
  /** Who sent a request, or the response that refuses it. */
  identify(request: Request): Caller | Response | Promise<Caller | Response>;
  /** Protected-resource metadata (RFC 9728), under OAuth. */
  metadata?: unknown;
}

export async function identityFor(access: Access, timeoutMs: number, log: Log): Promise<Identity> {
  switch (access.mode) {
    case "none":
      return { identify: () => SHARED_CALLER };
    case "token":
      return tokenIdentity(access.token);
    case "oauth":
      return (await import("./oauth.ts")).oauthIdentity(access, timeoutMs, log);
  }
}

export function tokenIdentity(token: string): Identity {
  // Digests are of one length, so the comparison takes the same time whatever was sent.
  const expected = sha256(token);
  return {
    identify({ headers }) {
      const given = /^bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
      if (given && timingSafeEqual(sha256(given), expected)) return SHARED_CALLER;
      const problem = given
        ? "The bearer token is wrong"
        : "Send the bridge's token as Authorization: Bearer TOKEN";
      return bearerAuthChallengeResponse(new OAuthError(OAuthErrorCode.InvalidToken, problem));
    },
  };
}

function sha256(text: string): Buffer {
  return Bun.CryptoHasher.hash("sha256", text);
}
