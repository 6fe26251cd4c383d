import assert from "node:assert/strict";
import { scriptedAgent } from "../agents.ts";
import { echoTrial, httpClient } from "../clients.ts";
import type { Contenders } from "../contenders.ts";
import { measure, STEADY } from "../measure.ts";
import { printTable, ratio, time } from "../table.ts";

const COUNTS = [1, 200, 2000];

/** How the cost of a call and of the list grows with the number of tools. */
export async function tools(start: Contenders) {
  await using agents = new AsyncDisposableStack();
  const bridges = [];
  for (const skills of COUNTS) bridges.push(await start.bridge(agents.use(await scriptedAgent({ skills }))));

  const calls = await measure(
    bridges.map((bridge) => echoTrial(bridge)),
    STEADY,
  );
  const rows = [];
  for (const [index, skills] of COUNTS.entries()) {
    const lists = Math.ceil(20_000 / (skills + 20));
    const [list] = await measure([listTrial(bridges[index], skills)], {
      ...STEADY,
      warmUp: 5 * lists,
      calls: lists,
      atOnce: 4,
    });
    const { cpu } = calls[index];
    rows.push([skills.toLocaleString("en"), time(cpu), ratio(cpu, calls[0].cpu), time(list.cpu)]);
  }
  printTable("CPU by number of tools", ["Skill tools", "`tools/call`", "÷ one tool", "`tools/list`"], rows);
}

function listTrial(bridge, skills: number) {
  const client = httpClient(bridge);
  async function call() {
    const { tools } = await client("tools/list");
    assert.equal(tools.filter(({ name }) => name.startsWith("bench__echo")).length, skills);
  }
  return { pid: bridge.pid, call };
}
