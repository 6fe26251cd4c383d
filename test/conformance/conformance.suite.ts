import { expect, test } from "bun:test";
import { spawnBridge } from "../support/bridge.ts";
import { afterTest } from "../support/cleanup.ts";
import { rpc } from "../support/clients.ts";
import { eventually } from "../support/waiting.ts";
import { startFixtureAgent } from "./agent.ts";
import baseline from "./baseline.yaml";
import { runScenarios } from "./referee.ts";

test.each(["2025-11-25", "2026-07-28"])(
  "every check of %s passes, or is in the baseline",
  async (revision) => {
    const scenarios = await runScenarios((await startFixtureBridge()).url, revision);
    console.log(summaryOf(revision, scenarios));

    const missed = scenarios.flatMap(({ name, checks }) =>
      checks.filter(isMiss).map(({ id, status, errorMessage }) => ({
        entry: `${name}:${id} ${status}`,
        why: errorMessage,
      })),
    );
    const excused = baseline.flatMap((group) => group[revision] ?? []);
    expect({
      unexpected: missed.filter(({ entry }) => !excused.includes(entry)),
      stale: excused.filter((entry) => !missed.some((miss) => miss.entry === entry)),
    }).toEqual({ unexpected: [], stale: [] });
  },
);

async function startFixtureBridge() {
  const listings = [];
  // A2A does not announce a new card. The bridge looks again when a client lists tools, so one does.
  const agent = startFixtureAgent((skill) => listings.push(listUntil(bridge, `fixtures__${skill}`)));
  // The suite has no way to send a token.
  const env = { BRIDGE_AUTH: "none", BRIDGE_TOKEN: "" };
  const bridge = await spawnBridge([agent], env, [process.env.BINARY_UNDER_TEST]);
  afterTest(() => Promise.all(listings));
  await listUntil(bridge, "greet");
  return bridge;
}

function listUntil(bridge, tool) {
  return eventually(async () =>
    (await rpc(bridge, "tools/list")).result.tools.some(({ name }) => name === tool),
  );
}

/** A warning or a skipped check needs a reason as much as a failure does. */
function isMiss({ status }) {
  return status !== "SUCCESS" && status !== "INFO";
}

function summaryOf(revision, scenarios) {
  const groups = Map.groupBy(scenarios, ({ name }) => (name.startsWith("tasks-") ? "Tasks" : revision));
  const lines = Array.from(groups, ([title, group]) => {
    const checks = group.flatMap((scenario) => scenario.checks);
    const count = (status) => checks.filter((check) => check.status === status).length;
    const passed = group.filter(hasPassed).length;
    return (
      `${title}: ${passed} of ${group.length} scenarios pass. Checks: ${count("SUCCESS")} passed, ` +
      `${count("FAILURE")} failed, ${count("WARNING")} warned, ${count("SKIPPED")} skipped.`
    );
  });
  return lines.join("\n");
}

/** A scenario that only skipped, or only validated the wire, has shown nothing. */
function hasPassed({ checks }) {
  return (
    checks.every(({ status }) => status !== "FAILURE" && status !== "WARNING") &&
    checks.some(({ id, status }) => status === "SUCCESS" && id !== "wire-schema-valid")
  );
}
