import { expect, test } from "bun:test";
import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { startAgent, startServer } from "../support/agents.ts";
import { afterTest } from "../support/cleanup.ts";
import { answerOf } from "../support/clients.ts";
import { startOAuthBridge } from "../support/issuer.ts";
import { bearerOf } from "../support/requests.ts";
import { browse, CALLBACK, startProvider } from "./provider.ts";

/** A provider, an agent that checks its tokens, and a bridge behind a proxy whose URL is the public one. */
async function start(grant) {
  const provider = await startProvider();
  const seen = [];
  const agent = startAgent(undefined, {
    async intercept(call, request) {
      const claims = await provider.claimsOf(bearerOf(request), agent.url).catch(() => {});
      if (!claims) return new Response(null, { status: 401 });
      seen.push({ card: !call, ...claims });
    },
  });
  const proxy = startServer((request) => fetch(new URL(new URL(request.url).pathname, bridge.url), request));
  const url = new URL("/mcp", proxy.url);
  const oauth = {
    grant,
    token_url: `${provider.url}/token`,
    client_id: "bridge",
    client_secret: provider.secret,
    scope: "docs.read",
    resource: agent.url,
  };
  const agents = [{ agent_id: "docs", base_url: agent.url, required_scope: "agents:docs", oauth }];
  const bridge = await startOAuthBridge(provider, agents, { BRIDGE_PUBLIC_URL: url.href });
  return { provider, url, seen };
}

async function open(transport) {
  const client = new Client({ name: "test", version: "1" });
  afterTest(() => client.close());
  await client.connect(transport);
  return client;
}

/** A client that knows only the bridge's URL: it is refused, discovers, registers, and sends `person` to sign in. */
async function signIn(url, person) {
  const kept = {};
  const keeps = (name) => ({
    [name]: () => kept[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => void Object.assign(kept, { [name]: value }),
  });
  const authProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: {
      redirect_uris: [CALLBACK],
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code"],
    },
    redirectToAuthorization: (page) => void Object.assign(kept, { page }),
    ...Object.assign(...["clientInformation", "tokens", "codeVerifier", "discoveryState"].map(keeps)),
  };
  const refused = new StreamableHTTPClientTransport(url, { authProvider });
  expect(await open(refused).catch((error) => error)).toBeInstanceOf(UnauthorizedError);
  await refused.finishAuth(await browse(kept.page, person));
  return open(new StreamableHTTPClientTransport(url, { authProvider }));
}

async function echo(client, message) {
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("docs__echo");
  expect(answerOf(await client.callTool({ name: "docs__echo", arguments: { message } }))).toEqual([message]);
}

test("the official client goes from a 401 to a tool call, and the agent sees each user with the bridge as actor", async () => {
  const { url, seen } = await start("token_exchange");
  for (const person of ["ada", "bob"]) {
    const client = await signIn(url, person);
    const from = seen.length;
    await echo(client, `from ${person}`);
    const calls = seen.slice(from).filter(({ card }) => !card);
    expect(calls).not.toBeEmpty();
    for (const claims of calls)
      expect(claims).toMatchObject({ sub: person, act: { sub: "bridge" }, scope: "docs.read" });
  }
  expect(new Set(seen.filter(({ card }) => card).map(({ sub }) => sub))).toEqual(new Set(["bridge"]));
});

test("client credentials work from a client to the bridge, and from the bridge to the agent", async () => {
  const { provider, url, seen } = await start("client_credentials");
  const authProvider = new ClientCredentialsProvider({
    clientId: "robot",
    clientSecret: "robot",
    expectedIssuer: provider.url,
  });
  await echo(await open(new StreamableHTTPClientTransport(url, { authProvider })), "hello");
  expect(seen.some(({ card }) => !card)).toBe(true);
  for (const claims of seen) expect(claims).toMatchObject({ sub: "bridge", scope: "docs.read" });
});
