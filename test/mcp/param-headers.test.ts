import { describe, expect, test } from "bun:test";
import { startAgent } from "../support/agents.ts";
import { startBridge } from "../support/bridge.ts";
import { answerOf, connect, postRpc } from "../support/clients.ts";

const HEADER_MISMATCH = -32020;
const input_schema = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };

async function start({ name, intercept } = {}) {
  const agent = startAgent(undefined, { intercept });
  const bridge = await startBridge([
    { agent_id: "demo", base_url: agent.url, skills: { echo: { name, input_schema } } },
  ]);
  return { agent, bridge };
}

async function callInEurope(bridge, name, headers) {
  const response = await postRpc(bridge, "tools/call", { name, arguments: { region: "eu" } }, { headers });
  return { status: response.status, code: (await response.json()).error.code };
}

describe("a typed tool that mirrors an argument into a header", () => {
  test.each(["modern", "legacy"])("is callable by the official %s client", async (era) => {
    const client = await connect((await start()).bridge, { era });
    await client.listTools();
    expect(answerOf(await client.call("demo__echo", { region: "eu" }))).toEqual(['{"region":"eu"}']);
  });

  test.each([
    ["differs", { "Mcp-Param-Region": "us" }],
    ["is missing", {}],
    ["is bad base64", { "Mcp-Param-Region": "=?base64?ZXU?=" }],
  ])("is refused, with nothing sent, when the header %s", async (_, headers) => {
    const { agent, bridge } = await start();
    await (await connect(bridge)).listTools();
    expect(await callInEurope(bridge, "demo__echo", headers)).toEqual({ status: 400, code: HEADER_MISMATCH });
    expect(agent.sent).toEqual([]);
  });

  test.each([
    ["demo__echo", undefined],
    ["route", "route"],
  ])("is checked as %s before the agent's card has arrived", async (tool, name) => {
    const { bridge } = await start({ name, intercept: () => new Response(null, { status: 503 }) });
    const refusal = await callInEurope(bridge, tool, { "Mcp-Param-Region": "us" });
    expect(refusal).toEqual({ status: 400, code: HEADER_MISMATCH });
  });
});
