import { describe, expect, test } from "bun:test";
import { startAgent } from "../support/agents.ts";
import { startBridge, TOKEN } from "../support/bridge.ts";
import { connect, rpc } from "../support/clients.ts";
import { startIssuer, startOAuthBridge } from "../support/issuer.ts";
import { callTool, reasonIn } from "../support/requests.ts";
import { eventually } from "../support/waiting.ts";
import { collectHandles, script, send, USES } from "./handles.ts";

const scope = "agents:docs";

async function start() {
  const [issuer, docs, open] = [await startIssuer(), startAgent(script), startAgent()];
  const agents = [
    { agent_id: "docs", base_url: docs.url, required_scope: scope, skills: { greet: { name: "say_hello" } } },
    { agent_id: "open", base_url: open.url },
  ];
  return { issuer, docs, open, bridge: await startOAuthBridge(issuer, agents) };
}

/** Resolves once the bridge has no request of an earlier call still on its way. */
const idle = ({ services }) => eventually(() => services.admission.heldBy("docs") === 0);

describe("a handle opens for its caller alone", () => {
  test.each(USES)("through %s", async (name, use) => {
    const { issuer, docs, bridge } = await start();
    const request = use(await collectHandles(bridge, await issuer.mint({ scope })));
    await idle(bridge);
    const before = docs.requests.length;

    const other = await send(bridge, request, await issuer.mint({ sub: "bob", scope }));
    expect(reasonIn(other)).toBe("tampered");
    expect(JSON.stringify(other)).not.toContain("taskId");

    const unscoped = await send(bridge, request, await issuer.mint());
    if (name === "a skill tool") expect(unscoped.error.message).toContain("Unknown tool");
    else expect(reasonIn(unscoped)).toBe("unknown_agent");
    expect(docs.requests).toHaveLength(before);

    const owner = await send(bridge, request, await issuer.mint({ scope, jti: "a later token" }));
    expect(owner.error).toBeUndefined();
    expect(reasonIn(owner)).toBeFalsy();
  });

  test("and not for the same subject at another issuer, or for the shared caller", async () => {
    const { issuer, docs, bridge } = await start();
    const request = USES[0][1](await collectHandles(bridge, await issuer.mint({ scope })));
    const agents = [{ agent_id: "docs", base_url: docs.url }];
    const elsewhere = await startIssuer();
    expect(
      reasonIn(await send(await startOAuthBridge(issuer, agents), request, await issuer.mint())),
    ).toBeFalsy();
    expect(
      reasonIn(await send(await startOAuthBridge(elsewhere, agents), request, await elsewhere.mint())),
    ).toBe("tampered");
    expect(reasonIn(await send(await startBridge(agents), request, TOKEN))).toBe("tampered");
  });
});

describe("required_scope", () => {
  test.each([
    [{ scope: `openid ${scope}` }, true],
    [{ scp: [scope] }, true],
    [{ scp: `openid ${scope}` }, true],
    [{}, false],
    [{ scope: "" }, false],
    [{ scope: "agents agents:* agents:docs:read AGENTS:DOCS" }, false],
  ])("a token with %j sees the agent: %p", async (claims, sees) => {
    const { issuer, bridge } = await start();
    const token = await issuer.mint(claims);
    for (const era of ["modern", "legacy"]) {
      const client = await connect(bridge, { token, era });
      const { tools } = await client.listTools();
      expect(tools.map(({ name }) => name)).toContain("open__echo");
      expect(/docs|say_hello/.test(JSON.stringify(tools))).toBe(sees);
      expect(JSON.stringify(await client.call("a2a_card")).includes("docs")).toBe(sees);
    }
  });

  test("a list is never marked as one that callers can share", async () => {
    const { issuer, bridge } = await start();
    const { result } = await rpc(bridge, "tools/list", {}, { token: await issuer.mint({ scope }) });
    expect(result.cacheScope).toBe("private");
  });

  test.each([
    ["a2a_ask", (agent) => ({ name: "a2a_ask", arguments: { agent, text: "hi" } })],
    ["a2a_card", (agent) => ({ name: "a2a_card", arguments: { agent } })],
    ["a skill tool", (agent) => ({ name: `${agent}__echo`, arguments: { message: "hi" } })],
    [
      "a renamed tool",
      (agent) => ({ name: agent === "docs" ? "say_hello" : agent, arguments: { message: "hi" } }),
    ],
  ])("without it, %s answers as for an agent that does not exist", async (_, paramsFor) => {
    const { issuer, docs, bridge } = await start();
    await rpc(bridge, "tools/list", {}, { token: await issuer.mint({ scope }) });
    const answerFor = async (agent) => {
      const params = paramsFor(agent);
      const response = await rpc(bridge, "tools/call", params, { token: await issuer.mint() });
      expect(response.error ?? response.result.isError).toBeTruthy();
      return JSON.stringify(response).replace(params.name, "TOOL");
    };
    expect(await answerFor("docs")).toBe(await answerFor("none"));
    expect(docs.requests).toBeEmpty();
  });

  test("a call that names no agent goes to the only one that the caller sees", async () => {
    const { issuer, docs, open, bridge } = await start();
    await callTool(bridge, "a2a_ask", { text: "hi" }, { token: await issuer.mint() });
    expect([docs.sent.length, open.sent.length]).toEqual([0, 1]);
  });

  test("is refused at start where callers have no scopes", async () => {
    const agents = [{ agent_id: "docs", base_url: startAgent().url, required_scope: scope }];
    await expect(startBridge(agents)).rejects.toThrow("BRIDGE_AUTH=oauth");
  });
});
