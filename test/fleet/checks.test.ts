import { describe, expect, test } from "bun:test";
import { countingAgent } from "../../scripts/fleet/agent.ts";
import { CLIENTS, toolsClient } from "../../scripts/fleet/clients.ts";
import { fifths, levelsOff } from "../../scripts/fleet/footprint.ts";
import { Load } from "../../scripts/fleet/load.ts";
import { Service } from "../../scripts/fleet/service.ts";
import { sampleScript } from "../../src/demo/skills.ts";
import { startAgent } from "../support/agents.ts";
import { startBridge, TOKEN } from "../support/bridge.ts";
import { afterTest } from "../support/cleanup.ts";
import { eventually } from "../support/waiting.ts";

async function addressOf(agent, env) {
  return { url: (await startBridge(agent, env)).url, token: TOKEN };
}

describe("the soak notices", () => {
  test("a wrong answer", async () => {
    const mixedUp = (stage) =>
      stage.messages.length < 3 ? sampleScript(stage) : stage.complete("Deployed.");
    const load = new Load(await addressOf(startAgent(mixedUp)), 0);
    await load.park(CLIENTS.length, Promise.resolve());
    await load.stop();
    expect(load).toMatchObject({ finished: 0, lost: [] });
    expect(load.wrong).toHaveLength(CLIENTS.length);
  });

  test("a task whose handle no longer opens", async () => {
    const agent = startAgent();
    const address = await addressOf(agent);
    const load = new Load(address, 0);
    const moved = Promise.withResolvers();
    await load.park(CLIENTS.length, moved.promise);
    Object.assign(
      address,
      await addressOf(agent, { BRIDGE_STATE_KEY: Buffer.alloc(32, 2).toString("base64") }),
    );
    moved.resolve();
    await load.stop();
    expect(load).toMatchObject({ finished: 0, unopened: 0 });
    expect(load.lost).toHaveLength(CLIENTS.length);
  });

  test("a message that arrives twice", async () => {
    const agent = countingAgent();
    afterTest(agent.stop);
    const address = await addressOf(agent);
    for (const name of ["one", "two", "one"]) await toolsClient(address).open(name);
    expect(agent.messages).toBe(3);
    expect(agent.repeats).toEqual([expect.stringContaining("one")]);
  });

  test("an error that a process logs or prints", async () => {
    const lines = ['{"level":"info"}', '{"level":"error"}', "TypeError: boom"];
    const service = new Service(
      "noisy",
      ["/bin/sh", "-c", 'printf "%s\\n" "$@" >&2', "sh", ...lines],
      {},
      "SIGKILL",
    );
    await eventually(() => service.complaints.length >= 2);
    expect(service.complaints).toEqual(lines.slice(1));
  });

  test("steady growth, and not warm-up or a spike", () => {
    const series = (at) => Array.from({ length: 100 }, (_, index) => at(index));
    const rising = series((index) => 100 + index / 3);
    const settled = series((index) => (index === 95 ? 900 : Math.min(20 + index * 5, 100)));
    expect(fifths(settled)).toEqual([70, 100, 100, 100, 100]);
    expect([levelsOff(rising, 0.1), levelsOff(settled, 0.1), levelsOff([], 0.1)]).toEqual([
      false,
      true,
      false,
    ]);
  });
});
