import { exportJWK, generateKeyPair, SignJWT } from "jose";

/** An OAuth issuer that serves its metadata and its key, and signs tokens on request. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const keys = [await exportJWK(publicKey)];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/.well-known/oauth-authorization-server": () =>
        Response.json({ issuer: url, jwks_uri: `${url}/keys` }),
      "/keys": Response.json({ keys }),
    },
  });
  const url = server.url.origin;
  return {
    url,
    tokenFor: (aud: string) =>
      new SignJWT({ iss: url, sub: "bench", aud })
        .setProtectedHeader({ alg: "RS256" })
        .setExpirationTime("1h")
        .sign(privateKey),
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
