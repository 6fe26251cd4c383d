import { Agent, Model, tool } from "@strands-agents/sdk";
import { A2AExpressServer } from "@strands-agents/sdk/a2a/express";
import * as z from "zod";
import { THOUGHT, TOKENS } from "../script.ts";
import { serve, think, toolThatReports } from "./host.ts";

const lookup = tool({
  name: "lookup",
  description: "Finds an order.",
  inputSchema: z.object({}),
  callback: toolThatReports("lookup"),
});

const block = (deltas, start) => [
  { type: "modelContentBlockStartEvent", start },
  ...deltas.map((delta) => ({ type: "modelContentBlockDeltaEvent", delta })),
  { type: "modelContentBlockStopEvent" },
];

/** Calls the tool if the request names it, then thinks aloud and answers. */
class FakeModel extends Model {
  updateConfig() {}

  getConfig() {
    return { modelId: "fake" };
  }

  async *stream(messages) {
    const [{ text }] = messages.at(-1).content;
    if (text) await think(text);
    const calls = text === lookup.name;
    yield { type: "modelMessageStartEvent", role: "assistant" };
    if (calls) {
      const start = { type: "toolUseStart", name: lookup.name, toolUseId: crypto.randomUUID() };
      yield* block([{ type: "toolUseInputDelta", input: "{}" }], start);
    } else {
      yield* block([{ type: "reasoningContentDelta", text: THOUGHT }]);
      yield* block(TOKENS.map((token) => ({ type: "textDelta", text: token })));
    }
    yield { type: "modelMessageStopEvent", stopReason: calls ? "toolUse" : "endTurn" };
  }
}

await serve(({ app, port }) => {
  const agentFactory = () => new Agent({ model: new FakeModel(), tools: [lookup], printer: false });
  app.use(
    new A2AExpressServer({ name: "Helper", description: "Helps.", port, agentFactory }).createMiddleware(),
  );
});
