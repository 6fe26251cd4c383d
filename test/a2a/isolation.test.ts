import { expect, test } from "bun:test";
import { startServer } from "../support/agents.ts";
import { spawnBridge, startBridge } from "../support/bridge.ts";
import { afterTest } from "../support/cleanup.ts";
import { answerOf, connect, rpc, turnOf } from "../support/clients.ts";
import { eventually, gate } from "../support/waiting.ts";
import { done, frame, skillToolsOf, startWireAgent, task } from "../support/wire-agent.ts";

/** The troubled agent, listed before one that works. */
function besideHealthy({ url }) {
  const healthy = startWireAgent({ send: done("Fine") });
  return [
    { agent_id: "bad", base_url: url },
    { agent_id: "good", base_url: healthy.url },
  ];
}

function hang() {
  const release = gate();
  afterTest(release.open);
  return release.opened.then(() => done("Late"));
}

function endless(first, repeated, type) {
  const body = new ReadableStream({
    start: (out) => out.enqueue(first),
    pull: (out) => out.enqueue(repeated),
  });
  return new Response(body, { headers: { "Content-Type": type } });
}

const MEGABYTE = Buffer.alloc(1 << 20, " ");
const gzipped = () =>
  new Response(Buffer.concat(Array(70).fill(Bun.gzipSync(MEGABYTE))), {
    headers: { "Content-Encoding": "gzip" },
  });

test.each([
  ["is dead", "agent_unreachable", () => startServer((_, server) => server.stop(true))],
  ["sends a bad card", "agent_bad_reply", () => startServer(() => Response.json({ name: "A", skills: 7 }))],
  ["sends an endless card", "too_large", () => startServer(() => endless("{", MEGABYTE, "application/json"))],
  [
    "sends an endless reply",
    "too_large",
    () => startWireAgent({ send: () => endless("{", MEGABYTE, "application/json") }),
  ],
  ["sends a gzip bomb", "too_large", () => startWireAgent({ send: gzipped })],
  [
    "sends an endless event",
    "too_large",
    () =>
      startWireAgent({
        stream: () => endless(`${frame(task("working"))}data: `, MEGABYTE, "text/event-stream"),
      }),
  ],
])("an agent that %s costs only its own calls", async (_, reason, start) => {
  const client = await connect(await startBridge(besideHealthy(start())));
  const [bad, good] = await Promise.all(
    ["bad", "good"].map((agent) => client.call("a2a_ask", { agent, text: "Go" })),
  );
  expect([turnOf(bad).reason, ...answerOf(good)]).toEqual([reason, "Fine"]);
  expect((await skillToolsOf(client)).at(-1).name).toBe("good__work");
});

test("an agent whose card hangs times out, and the others are served meanwhile", async () => {
  const hanging = startServer(() => hang().then(Response.json));
  const client = await connect(
    await startBridge(besideHealthy(hanging), { BRIDGE_DISCOVERY_TIMEOUT_MS: "500" }),
  );
  const bad = client.call("a2a_ask", { agent: "bad", text: "Go" });
  await eventually(async () => !(await client.call("a2a_ask", { agent: "good", text: "Go" })).isError);
  expect(turnOf(await bad).reason).toBe("agent_timeout");
  expect((await skillToolsOf(client)).map(({ name }) => name)).toEqual(["good__work"]);
});

test("more than 256 open requests to one agent do not hold up another", async () => {
  const stuck = startWireAgent({ send: hang });
  const bridge = await spawnBridge(besideHealthy(stuck));
  const ask = (agent, signal) =>
    rpc(bridge, "tools/call", { name: "a2a_ask", arguments: { agent, text: "Go" } }, { signal });
  // This process has the cap too, so each batch hangs up. The bridge keeps a send that has no reply yet.
  for (const open of [100, 200, 300]) {
    const hangUp = new AbortController();
    for (let call = 0; call < 100; call++) ask("bad", hangUp.signal).catch(() => {});
    await eventually(() => stuck.calls.length === open);
    hangUp.abort();
  }
  expect(answerOf((await ask("good")).result)).toEqual(["Fine"]);
  expect(stuck.calls.filter(({ signal }) => !signal.aborted)).toHaveLength(300);
});
