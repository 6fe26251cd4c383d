import { createRemoteJWKSet, errors, type JWTVerifyGetKey } from "jose";
import { allowInsecureRequests, discoveryRequest, processDiscoveryResponse } from "oauth4webapi";
import { isLoopback } from "../core/hosts.ts";

/** A token under an unknown key makes the bridge fetch the keys again, but no more often than this. */
const COOLDOWN_MS = 1000;
/** A key that the issuer has withdrawn is trusted for at most this long. */
const MAX_KEY_AGE_MS = 600_000;

/** The token could not be checked at all, which says nothing about the token. */
export class IssuerUnavailable extends Error {}

/** The issuer's signing keys. They are found on first use, so the bridge starts while the issuer is down. */
export function issuerKeys(issuer: string, timeoutMs: number): JWTVerifyGetKey {
  let found: Promise<JWTVerifyGetKey> | undefined;
  return async (header, token) => {
    found ??= findKeys(issuer, timeoutMs).catch((error: unknown) => {
      found = undefined;
      throw error;
    });
    const keys = await found;
    try {
      return await keys(header, token);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error;
      throw new IssuerUnavailable("The issuer's jwks_uri gave no usable keys.");
    }
  };
}

async function findKeys(issuer: string, timeoutMs: number): Promise<JWTVerifyGetKey> {
  const url = new URL(issuer);
  for (const algorithm of ["oauth2", "oidc"] as const) {
    const options = {
      algorithm,
      signal: AbortSignal.timeout(timeoutMs),
      [allowInsecureRequests]: isLoopback(url.hostname),
    };
    const metadata = await discoveryRequest(url, options)
      .then((response) => processDiscoveryResponse(url, response))
      .catch(() => undefined);
    const keys = URL.parse(metadata?.jwks_uri ?? "");
    if (keys && (keys.protocol === "https:" || isLoopback(url.hostname))) {
      return createRemoteJWKSet(keys, {
        timeoutDuration: timeoutMs,
        cooldownDuration: COOLDOWN_MS,
        cacheMaxAge: MAX_KEY_AGE_MS,
      });
    }
  }
  throw new IssuerUnavailable("BRIDGE_OAUTH_ISSUER gave no metadata with that issuer and an https jwks_uri.");
}
