import { describe, expect, test } from "bun:test";
import { resultFromTaskOutcome } from "@modelcontextprotocol/ext-tasks/client";
import { startAgent } from "../support/agents.ts";
import { startBridge } from "../support/bridge.ts";
import { answerOf, closingOf, connect, connectStdio, turnOf } from "../support/clients.ts";
import { accept, asksTwice, worksUntil } from "../support/scripts.ts";
import { TASK_CAPABILITIES, taskSession } from "../support/tasks-client.ts";
import { eventually, gate } from "../support/waiting.ts";

const TRANSPORTS = {
  http: async (agent, options) => connect(await startBridge(agent), options),
  stdio: connectStdio,
};

/** Each kind of client, as `ask` (a call, answering its questions) and `cancel` (of a call that is under way). */
const KINDS = {
  async tasks(open, answers) {
    const client = await open({ capabilities: TASK_CAPABILITIES });
    const session = taskSession(client, () => accept({ message: answers.shift() }));
    return {
      ask: async (text) =>
        resultFromTaskOutcome(await (await session.callTool("a2a_ask", { text })).result()),
      async cancel(text) {
        const execution = await session.callTool("a2a_ask", { text });
        await execution.cancel();
        expect((await execution.result()).status).toBe("cancelled");
      },
    };
  },
  elicitation: async (open, answers) =>
    waitingClient(await open({ onElicit: () => accept({ message: answers.shift() }) }), []),
  plain: async (open, answers) => waitingClient(await open({}), answers),
};

/** `modelAnswers` are given as the closing block tells a model to. */
function waitingClient(client, modelAnswers) {
  return {
    async ask(text) {
      let result = await client.call("a2a_ask", { text });
      while (turnOf(result).outcome === "interrupted" && modelAnswers.length > 0) {
        result = await client.call("a2a_ask", { taskId: turnOf(result).taskId, text: modelAnswers.shift() });
      }
      return result;
    },
    async cancel(text) {
      const progress = Promise.withResolvers();
      const waiting = client.call("a2a_ask", { text }, { onprogress: progress.resolve });
      const [, taskId] = /taskId "(.+)"/.exec((await progress.promise).message);
      const [asked, ended] = [await client.call("a2a_cancel", { taskId }), await waiting];
      expect([asked.isError, turnOf(asked).state]).toEqual([false, "TASK_STATE_CANCELED"]);
      expect([ended.isError, turnOf(ended).state]).toEqual([true, "TASK_STATE_CANCELED"]);
    },
  };
}

describe.each([
  ["tasks", "modern", "http"],
  ["tasks", "modern", "stdio"],
  ["elicitation", "modern", "http"],
  ["elicitation", "modern", "stdio"],
  ["elicitation", "legacy", "stdio"],
  ["plain", "modern", "http"],
  ["plain", "legacy", "http"],
  ["plain", "legacy", "stdio"],
])("a client with %s, %s era, over %s", (kind, era, transport) => {
  test("gets a quick answer, a slow task, two questions, a failure and a cancel", async () => {
    const slow = gate();
    const scripts = {
      quick: (stage) => stage.complete("at once"),
      slow: worksUntil(slow),
      twice: asksTwice,
      endless: worksUntil(gate()),
      broken(stage) {
        stage.artifact(["half"]);
        stage.status("FAILED", "Out of disk");
      },
    };
    const agent = startAgent((stage) => scripts[stage.messages[0].parts[0].content.value](stage));
    const open = (options) => TRANSPORTS[transport](agent, { era, ...options });
    const client = await KINDS[kind](open, ["red", "blue"]);

    expect(answerOf(await client.ask("quick"))).toEqual(["at once"]);

    const before = agent.requests.length;
    const slowResult = client.ask("slow");
    await eventually(() => agent.requests.length > before + 2);
    slow.open();
    expect(answerOf(await slowResult)).toEqual(["done"]);

    expect(answerOf(await client.ask("twice"))).toEqual(["red and blue"]);

    const failure = await client.ask("broken");
    expect(failure.isError).toBe(true);
    expect(answerOf(failure)).toEqual(["half", "Out of disk"]);
    expect(closingOf(failure)).toContain("TASK_STATE_FAILED");

    await client.cancel("endless");
    expect(agent.requests.map(({ method }) => method)).toContain("CancelTask");
    expect(agent.sent.map(({ parts }) => parts[0].text)).toEqual([
      "quick",
      "slow",
      "twice",
      "red",
      "blue",
      "broken",
      "endless",
    ]);
  });
});
