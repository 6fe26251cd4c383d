import { describe, expect, test } from "bun:test";
import { startAgent, startServer } from "../support/agents.ts";
import { startBridge, TOKEN } from "../support/bridge.ts";
import { post, statusOf } from "../support/requests.ts";

const APP = "https://app.example";
const SETTINGS = {
  BRIDGE_ALLOWED_HOSTS: "bridge.example",
  BRIDGE_ALLOWED_ORIGINS: `${APP}, vscode-webview://panel`,
  BRIDGE_PUBLIC_URL: "https://public.example/mcp",
  BRIDGE_INSTANCE_ID: "blue-1",
};
const start = (env) => startBridge(startAgent(), { ...SETTINGS, ...env });
const get = ({ url }, path, headers) => fetch(new URL(path, url), { headers });

describe("the Host header", () => {
  test.each([
    ["localhost:8722", 200],
    ["[::1]:8722", 200],
    ["bridge.example", 200],
    ["BRIDGE.example:443", 200],
    ["public.example", 200],
    ["other.example", 403],
    ["bridge.example.other.example", 403],
    ["localhost.other.example", 403],
  ])("%s gets %d", async (Host, status) => {
    expect(await statusOf(await start(), { headers: { Host } })).toBe(status);
  });

  test("a refusal names the setting", async () => {
    const response = await post(await start(), { headers: { Host: "other.example" } });
    expect((await response.json()).error.message).toContain("BRIDGE_ALLOWED_HOSTS");
  });

  test("is not checked for probes and scrapes, which call by address", async () => {
    const bridge = await start();
    const headers = { Host: "pod.example:8722" };
    expect(await (await get(bridge, "/healthz", headers)).json()).toEqual({ status: "ok" });
    expect((await get(bridge, "/readyz", headers)).status).toBe(200);
    expect((await get(bridge, "/metrics", { ...headers, Authorization: `Bearer ${TOKEN}` })).status).toBe(
      200,
    );
  });

  test("is checked for metrics that no token guards", async () => {
    expect(
      (await get(await start({ BRIDGE_AUTH: "none" }), "/metrics", { Host: "other.example" })).status,
    ).toBe(403);
  });
});

describe("the Origin header", () => {
  test.each([APP, "vscode-webview://panel", "http://localhost:6274", "http://127.0.0.1:3000"])(
    "%s is served, and may read the response",
    async (Origin) => {
      const { status, headers } = await post(await start(), { headers: { Origin } });
      expect(status).toBe(200);
      expect(headers.get("access-control-allow-origin")).toBe(Origin);
      expect(headers.get("vary")).toContain("Origin");
      expect(headers.has("access-control-allow-credentials")).toBe(false);
    },
  );

  test.each([
    "https://other.example",
    "http://app.example",
    `${APP}:8443`,
    "http://localhost.example",
    "null",
  ])("%s is refused even with the token", async (Origin) => {
    const response = await post(await start(), { headers: { Origin } });
    expect(response.status).toBe(403);
    expect(response.headers.has("access-control-allow-origin")).toBe(false);
    expect((await response.json()).error.message).toContain("BRIDGE_ALLOWED_ORIGINS");
  });

  test("a preflight needs no token, and is answered only for an allowed origin", async () => {
    const { url } = await start();
    const asked = "authorization, mcp-method, mcp-protocol-version";
    const preflight = (Origin) =>
      fetch(url, {
        method: "OPTIONS",
        headers: { Origin, "Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": asked },
      });
    const allowed = await preflight(APP);
    expect(allowed.status).toBe(204);
    expect(allowed.headers.get("access-control-allow-methods")).toContain("POST");
    expect(allowed.headers.get("access-control-allow-headers")).toBe(asked);
    expect((await preflight("https://other.example")).status).toBe(403);
  });

  test("a page can read the challenge that starts a sign-in", async () => {
    const { status, headers } = await post(await start(), { token: null, headers: { Origin: APP } });
    expect(status).toBe(401);
    expect(headers.get("access-control-expose-headers")).toContain("WWW-Authenticate");
  });
});

test("every response names its instance, whatever its status", async () => {
  const bridge = await start();
  const authorized = { Authorization: `Bearer ${TOKEN}` };
  const responses = await Promise.all([
    post(bridge),
    get(bridge, "/healthz"),
    post(bridge, { body: "{" }),
    post(bridge, { token: null }),
    post(bridge, { headers: { Host: "other.example" } }),
    get(bridge, "/nowhere"),
    post({ url: new URL("/healthz", bridge.url) }),
    get(bridge, "/mcp", authorized),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 400, 401, 403, 404, 404, 405]);
  for (const { headers } of responses) expect(headers.get("bridge-instance-id")).toBe("blue-1");
});

test("/healthz does not depend on any agent", async () => {
  const agent = startServer(() => new Response(null, { status: 503 }));
  expect((await get(await startBridge(agent), "/healthz")).status).toBe(200);
});
