import { once } from "node:events";
import { createServer } from "node:http";
import { createLocalJWKSet, exportJWK, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";
import { afterTest } from "../support/cleanup.ts";
import { EXCHANGE, newKey } from "../support/issuer.ts";

/** Where the browser would go next. The test stops there, so nothing listens. */
export const CALLBACK = "http://127.0.0.1/callback";
const SCOPES = "agents:docs docs.read";
const SECRET = "s3cret: with+marks/that%need-encoding";
const key = await newKey("provider", "RS256");
const keys = createLocalJWKSet({ keys: [key.jwk] });

/** A real authorization server, with open registration, JWT access tokens, and a client for the bridge. */
export async function startProvider() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  afterTest(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const resourceServer = (audience) => ({ audience, scope: SCOPES, accessTokenFormat: "jwt" });
  const machine = { client_secret: SECRET, redirect_uris: [], response_types: [] };
  const provider = new Provider(url, {
    jwks: { keys: [{ ...(await exportJWK(key.privateKey)), kid: key.kid }] },
    cookies: { keys: ["cookie key"] },
    scopes: SCOPES.split(" "),
    clients: [
      { ...machine, client_id: "bridge", grant_types: ["client_credentials", EXCHANGE] },
      { ...machine, client_id: "robot", client_secret: "robot", grant_types: ["client_credentials"] },
    ],
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: (_, resource) => resourceServer(resource) },
    },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: (_, token) => token.extra,
    ttl: { AccessToken: 600, ClientCredentials: 600, Grant: 600, Interaction: 600, Session: 600 },
  });
  const claimsOf = async (token, audience) =>
    (await jwtVerify(token, keys, { issuer: url, audience })).payload;

  // RFC 8693. The actor comes from the actor token alone, so a request without one fails.
  async function exchange({ oidc: { params, client }, response }) {
    const [subject, actor] = await Promise.all([
      claimsOf(params.subject_token),
      claimsOf(params.actor_token),
    ]).catch(() => {
      throw new errors.InvalidRequest("the subject or actor token is not valid");
    });
    const token = new provider.AccessToken({ accountId: subject.sub, client, scope: params.scope });
    token.resourceServer = new provider.ResourceServer(params.resource, resourceServer(params.resource));
    token.extra = { act: { sub: actor.sub } };
    response.body = {
      access_token: await token.save(),
      issued_token_type: params.subject_token_type,
      token_type: "Bearer",
      expires_in: token.expiration,
    };
  }
  const parameters = [
    "subject_token",
    "subject_token_type",
    "actor_token",
    "actor_token_type",
    "scope",
    "resource",
  ];
  provider.registerGrantType(EXCHANGE, exchange, parameters);

  /** Stands in for the sign-in page: whoever the browser says it is signs in and consents. */
  async function interact(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = request.headers["x-person"];
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }
  const serve = provider.callback();
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? interact : serve)(request, response),
  );

  return { url, secret: SECRET, claimsOf };
}

/** Follows an authorization URL as `person`'s browser would, and gives the callback's parameters. */
export async function browse(start, person) {
  const cookies = new Map();
  let url = new URL(start);
  while (!url.href.startsWith(CALLBACK)) {
    const headers = { Cookie: [...cookies.values()].join("; "), "X-Person": person };
    const response = await fetch(url, { headers, redirect: "manual" });
    if (!response.headers.has("location")) throw new Error(`The sign-in stopped: ${await response.text()}`);
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    url = new URL(response.headers.get("location"), url);
  }
  return url.searchParams;
}
