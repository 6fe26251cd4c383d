import { expect, test } from "bun:test";
import { PAGE, withSettingsTable } from "../../scripts/settings-table.ts";
import { agentSchema } from "../../src/config/agent.ts";
import { configure } from "../../src/config/load.ts";

const page = await Bun.file(PAGE).text();

test("the page's settings are current (else run: bun scripts/settings-table.ts)", () => {
  expect(page).toContain("| `BRIDGE_PORT` | `--port` | 8722 |");
  expect(page).toBe(withSettingsTable(page));
});

test("the page has a row for each field of an agent", () => {
  for (const field of Object.keys(agentSchema.shape)) expect(page).toContain(`\n| \`${field}\` |`);
});

test("the page's agent list loads", async () => {
  const env = { BRIDGE_AGENTS_CONFIG: /```yaml\n(.*?)```/s.exec(page)[1], DOCS_KEY: "a", IDP_SECRET: "b" };
  expect((await configure([], {}, env)).agents.map(({ agent_id }) => agent_id)).toEqual(["docs", "ops"]);
});
