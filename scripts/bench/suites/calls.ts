import { scriptedAgent, sdkAgent } from "../agents.ts";
import { echoTrial, LEGACY, MODERN } from "../clients.ts";
import type { Contenders } from "../contenders.ts";
import { measure, STEADY } from "../measure.ts";
import { printTable, ratio, time } from "../table.ts";

const REVISIONS = [MODERN, LEGACY];

/** CPU per tools/call beside the Node baseline and the floors. */
export async function calls(start: Contenders) {
  await using quick = await scriptedAgent();
  await using sdk = sdkAgent();
  const rows = [];
  for (const [label, agent] of Object.entries({
    "Completes in its reply": quick,
    "Replies SUBMITTED first": sdk,
  })) {
    const servers = await Promise.all([
      start.bridge(agent),
      ...["node", "sdkFloor", "floor"].map((name) => start.peer(name, agent)),
    ]);
    const trials = REVISIONS.flatMap((revision) => servers.map((server) => echoTrial(server, { revision })));
    // Each process serves both revisions, so it has its whole warm-up between them.
    const costs = await measure(trials, { ...STEADY, warmUp: STEADY.warmUp / REVISIONS.length });
    for (const revision of REVISIONS) {
      const [bridge, node, ...floors] = costs.splice(0, servers.length).map(({ cpu }) => cpu);
      rows.push([
        `${label}, MCP ${revision}`,
        time(bridge),
        time(node),
        ratio(node, bridge),
        ...floors.map(time),
      ]);
    }
  }
  printTable(
    "CPU per `tools/call` over HTTP",
    ["Agent and client", "Bridge", "Node baseline", "Baseline ÷ bridge", "Floor with MCP SDK", "Floor"],
    rows,
  );
}
