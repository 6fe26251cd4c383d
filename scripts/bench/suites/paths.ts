import assert from "node:assert/strict";
import { completed, scriptedAgent, status } from "../agents.ts";
import { ask, echoTrial, httpClient } from "../clients.ts";
import type { Contenders } from "../contenders.ts";
import { startIssuer } from "../issuer.ts";
import { measure, STEADY } from "../measure.ts";
import { printTable, ratio, time } from "../table.ts";

const TASKS = { extensions: { "io.modelcontextprotocol/tasks": {} }, elicitation: { form: {} } };

/** CPU per request for the Tasks extension, OAuth and the other bindings. */
export async function paths(start: Contenders) {
  await using agents = new AsyncDisposableStack();
  const bridgeTo = async (options, settings?) =>
    start.bridge(agents.use(await scriptedAgent(options)), settings);
  await using issuer = await startIssuer();
  const guarded = await bridgeTo({}, (url) => ({
    BRIDGE_AUTH: "oauth",
    BRIDGE_TOKEN: "",
    BRIDGE_OAUTH_ISSUER: issuer.url,
    BRIDGE_PUBLIC_URL: url,
  }));
  const trials = {
    "`tools/call`, JSON-RPC": echoTrial(await bridgeTo({})),
    "`tools/call`, REST": echoTrial(await bridgeTo({ binding: "HTTP+JSON" })),
    "`tools/call`, gRPC": echoTrial(await bridgeTo({ binding: "GRPC" })),
    "`tools/call`, A2A 0.3 stream": echoTrial(await bridgeTo({ version: "0.3" })),
    "`tools/call`, OAuth with RS256": echoTrial(guarded, { token: await issuer.tokenFor(guarded.url) }),
    ...(await taskTrials(bridgeTo)),
  };
  const costs = await measure(Object.values(trials), STEADY);
  printTable(
    "CPU per request on other paths",
    ["Request", "CPU", "÷ first row"],
    Object.keys(trials).map((label, index) => [
      label,
      time(costs[index].cpu),
      ratio(costs[index].cpu, costs[0].cpu),
    ]),
  );
}

async function taskTrials(bridgeTo) {
  const answers = new Set<string>();
  const script = (text, ids) => {
    if (text === "work") return { reply: { task: { ...ids, status: status("WORKING") } } };
    const paused = { ...ids, status: { ...status("INPUT_REQUIRED", "Which one?"), timestamp: undefined } };
    if (text === "ask") return { reply: { task: paused } };
    answers.add(text);
    // The agent forgets each answer, so that every update is a read and a send, and never a mere repeat.
    return { reply: { task: completed(ids, text) }, read: () => paused };
  };
  const bridge = await bridgeTo({ script });
  const client = httpClient(bridge, { capabilities: TASKS });
  const working = await ask(client, "work");
  const { taskId } = await ask(client, "ask");
  const [key] = Object.keys((await client("tasks/get", { taskId })).inputRequests);

  async function get() {
    const task = await client("tasks/get", { taskId: working.taskId });
    assert.deepEqual([task.taskId, task.status, task.statusMessage], [working.taskId, "working", undefined]);
  }
  async function update() {
    const message = crypto.randomUUID();
    await client("tasks/update", {
      taskId,
      inputResponses: { [key]: { action: "accept", content: { message } } },
    });
    assert(answers.delete(message), "The answer did not reach the agent");
  }
  return {
    "`tasks/get`": { pid: bridge.pid, call: get },
    "`tasks/update`": { pid: bridge.pid, call: update },
  };
}
