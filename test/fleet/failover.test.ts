import { expect, test } from "bun:test";
import { CLIENTS } from "../../scripts/fleet/clients.ts";
import { Fleet } from "../../scripts/fleet/fleet.ts";
import { Load } from "../../scripts/fleet/load.ts";
import { SCENARIOS } from "../../scripts/fleet/scenarios.ts";
import { sampleScript } from "../../src/demo/skills.ts";
import { COMMAND } from "../support/bridge.ts";
import { afterTest } from "../support/cleanup.ts";
import { eventually, gate } from "../support/waiting.ts";
import { roundRobin } from "./round-robin.ts";

async function startFleet(script) {
  const fleet = new Fleet({ command: COMMAND, balancer: roundRobin, size: 2, drainSignal: "SIGINT", script });
  afterTest(() => fleet.close());
  await fleet.start();
  return fleet;
}

test("a task goes on in other processes after a kill, a restart of the pool and a key rotation", async () => {
  const fleet = await startFleet();
  for (const { play } of SCENARIOS) {
    const served = new Set();
    await play(fleet, (who) => who && served.add(who));
    expect(served).toEqual(new Set(["bridge-1", "bridge-2"]));
  }
}, 60_000);

test("every kind of client recovers from kills in mid-request, and nothing is sent twice", async () => {
  const answered = gate();
  let working = 0;
  const fleet = await startFleet(async (stage) => {
    if (stage.messages.length === 2) {
      working++;
      await answered.opened;
    }
    await sampleScript(stage);
  });
  const load = new Load(fleet, 0);
  await load.park(CLIENTS.length, Promise.resolve());
  await eventually(() => working === CLIENTS.length);

  await Promise.all(fleet.members.map((member) => member.kill()));
  await fleet.members[0].start();
  answered.open();
  await load.stop();

  expect(load).toMatchObject({ finished: CLIENTS.length, lost: [], wrong: [] });
  expect(load.cuts).toBeGreaterThanOrEqual(CLIENTS.length);
  expect(fleet.agent.messages).toBe(3 * CLIENTS.length);
});
