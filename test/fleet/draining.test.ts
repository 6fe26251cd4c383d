import { describe, expect, test } from "bun:test";
import { startAgent } from "../support/agents.ts";
import { spawnBridge, startBridge } from "../support/bridge.ts";
import { busyAgent } from "../support/busy-agent.ts";
import { afterTest } from "../support/cleanup.ts";
import { answerOf, connect, rpc, turnOf } from "../support/clients.ts";
import { eventually } from "../support/waiting.ts";

const NO_WAIT_LIMIT = { BRIDGE_WAIT_MS: "0" };
const LONG_MS = 60_000;

const ask = (bridge) => rpc(bridge, "tools/call", { name: "a2a_ask", arguments: { text: "work" } });
const probe = (bridge, path, headers) => fetch(new URL(path, bridge.url), { headers });
const logged = (bridge, name) => bridge.logs.find(({ event }) => event === name);
const portCloses = (bridge) =>
  eventually(() =>
    probe(bridge, "/healthz").then(
      () => false,
      () => true,
    ),
  );

describe("on a signal", () => {
  test.each(["SIGTERM", "SIGINT"])(
    "%s hands a waiting call a handle that works elsewhere, and exits 0",
    async (signal) => {
      const agent = busyAgent();
      const bridge = await spawnBridge(agent, NO_WAIT_LIMIT);
      const waiting = ask(bridge);
      await eventually(() => agent.sent.length === 1);

      expect(await bridge.kill(signal)).toBe(0);
      const { outcome, taskId } = turnOf((await waiting).result);
      expect(outcome).toBe("working");
      await eventually(() => logged(bridge, "stopped"));
      expect(logged(bridge, "drain.cut_short")).toBeUndefined();

      agent.finish();
      const client = await connect(await startBridge(agent));
      expect(answerOf(await client.call("a2a_task", { taskId, wait: true }))).toEqual(["Done."]);
    },
  );

  test("a second one ends the process without waiting", async () => {
    const agent = busyAgent({ mute: true });
    const bridge = await spawnBridge(agent);
    const cut = ask(bridge).catch(() => "cut");
    await eventually(() => agent.sent.length === 1);
    void bridge.kill("SIGTERM");
    await eventually(() => logged(bridge, "draining"));

    const insisting = setInterval(() => bridge.kill("SIGTERM"), 100);
    afterTest(() => clearInterval(insisting));
    expect(await bridge.kill("SIGTERM")).toBe(143);
    expect(await cut).toBe("cut");
  });

  test("two that come together, as from a runner that forwards them, count as one", async () => {
    const bridge = await spawnBridge(startAgent());
    // Two of a kind could be merged by the system.
    expect(await Promise.all([bridge.kill("SIGINT"), bridge.kill("SIGTERM")])).toEqual([0, 0]);
  });
});

describe("while draining", () => {
  test("/readyz fails and /healthz holds, with no token and for any Host", async () => {
    const bridge = await startBridge(startAgent());
    const statuses = () =>
      Promise.all(
        ["/readyz", "/healthz"].map(
          async (path) => (await probe(bridge, path, { Host: "pool.example" })).status,
        ),
      );
    expect(await statuses()).toEqual([200, 200]);
    bridge.services.bridge.drain();
    expect(await statuses()).toEqual([503, 200]);
  });

  test("each response asks clients to close the connection", async () => {
    const bridge = await startBridge(startAgent());
    bridge.services.bridge.drain();
    expect((await probe(bridge, "/healthz")).headers.get("connection")).toBe("close");
  });

  test("a call that still arrives is sent, and gets its handle without waiting", async () => {
    const agent = busyAgent();
    const bridge = await startBridge(agent, NO_WAIT_LIMIT);
    bridge.services.bridge.drain();
    expect(turnOf((await ask(bridge)).result)).toMatchObject({
      outcome: "working",
      taskId: expect.any(String),
    });
    expect(agent.sent).toHaveLength(1);
  });

  test("a call with no handle yet is seen out after the port has closed", async () => {
    const agent = busyAgent({ mute: true });
    const bridge = await startBridge(agent);
    const waiting = ask(bridge);
    await eventually(() => agent.sent.length === 1);
    const drained = bridge.drain(0, LONG_MS);
    await portCloses(bridge);

    agent.finish();
    expect(turnOf((await waiting).result).taskId).toBeString();
    await drained;
    expect(logged(bridge, "drain.cut_short")).toBeUndefined();
  });

  test("a held send is kept until the agent ends it", async () => {
    const agent = busyAgent();
    const bridge = await startBridge(
      [{ agent_id: "demo", base_url: agent.url, start: "stream" }],
      NO_WAIT_LIMIT,
    );
    const waiting = ask(bridge);
    await eventually(() => agent.sent.length === 1);
    const drained = bridge.drain(0, LONG_MS);
    expect(turnOf((await waiting).result).outcome).toBe("working");
    await portCloses(bridge);
    expect(Bun.peek.status(drained)).toBe("pending");

    agent.finish();
    await drained;
    expect(logged(bridge, "drain.cut_short")).toBeUndefined();
  });

  test("what outlasts the limit is cut, and logged", async () => {
    const agent = busyAgent({ mute: true });
    const bridge = await startBridge(agent);
    const cut = ask(bridge).catch(() => "cut");
    await eventually(() => agent.sent.length === 1);

    await bridge.drain(0, 50);
    expect(await cut).toBe("cut");
    expect(logged(bridge, "drain.cut_short")).toMatchObject({ level: "warn", requests: 1, calls: 1 });
  });

  test("a client that listens for changes does not hold it up", async () => {
    const bridge = await startBridge(startAgent());
    await (await connect(bridge)).listen({ toolsListChanged: true });
    await bridge.drain(0, LONG_MS);
    expect(logged(bridge, "drain.cut_short")).toBeUndefined();
  });
});
