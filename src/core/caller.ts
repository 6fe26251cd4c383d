/** Who is asking. */
export interface Caller {
  /** What handles are bound to. */
  id: string;
  /** What logs show. */
  name: string;
  /** Present under OAuth. */
  grant?: { token: string; scopes: readonly string[] };
}

/** Everyone under a static token, no authentication, or stdio. */
export const SHARED_CALLER: Caller = { id: "", name: "shared" };

export function oauthCaller(issuer: string, subject: string, grant?: Caller["grant"]): Caller {
  return { id: JSON.stringify([issuer, subject]), name: subject, grant };
}
