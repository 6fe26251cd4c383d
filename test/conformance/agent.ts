import { sampleAgent } from "../../src/demo/agent.ts";
import { startServer } from "../support/agents.ts";
import { FIXTURES } from "./fixtures.ts";

/**
 * An agent with the fixtures as its skills, and the entry of the agent list that makes them typed tools.
 * `onNewSkill` is told the id of each skill that the suite makes it add to its card.
 */
export function startFixtureAgent(onNewSkill) {
  const added = [];
  const fixtures = {
    ...FIXTURES,
    test_trigger_tool_change: {
      run(stage) {
        added.push(`added_${added.length}`);
        onNewSkill(added.at(-1));
        stage.reply("Added a skill.");
      },
    },
  };
  const agent = sampleAgent({
    script(stage) {
      const [{ metadata, parts }] = stage.messages;
      return fixtures[metadata.skillId].run(stage, parts[0].content.value);
    },
  });
  const { url } = startServer(async (request) => {
    const response = await agent(request, await request.text());
    if (request.method !== "GET" || !response.ok) return response;
    const skills = [...Object.keys(fixtures), ...added].map((id) => ({ id, name: id, description: id }));
    return Response.json(
      { ...(await response.json()), skills },
      { headers: { "Cache-Control": "no-cache" } },
    );
  });
  const typed = Object.entries(fixtures).map(([name, { input = { type: "object" } }]) => [
    name,
    { name, input_schema: input },
  ]);
  return { agent_id: "fixtures", base_url: url, skills: Object.fromEntries(typed) };
}
