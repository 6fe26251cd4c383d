import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { oauthCaller } from "../../src/core/caller.ts";
import { Keyring } from "../../src/handles/keyring.ts";
import { seal } from "../../src/handles/seal.ts";
import { startAgent } from "../support/agents.ts";
import { KEY } from "../support/bridge.ts";
import { tempDir } from "../support/cleanup.ts";
import { CONTROLS, cli, ESCAPES, handleAfter } from "../support/cli.ts";

const OTHER_KEY = Buffer.alloc(32, 2).toString("base64url");
const ISSUER = "https://idp.example";

function sealed(fields = {}, caller = "") {
  const claims = {
    kind: "task",
    agent: "docs",
    taskId: "t",
    contextId: "c",
    createdAt: Date.now(),
    expiresAt: Date.now() + 1e6,
  };
  return seal(new Keyring(Buffer.from(KEY, "base64url")), { ...claims, ...fields }, caller);
}

async function inspected(args, env) {
  const { code, stdout } = await cli(["inspect", "--json", ...args], { env });
  return { code, ...JSON.parse(stdout) };
}

test("gives the agent's own ids for a handle from ask, with the generated key", async () => {
  const agent = startAgent((stage) => stage.status("INPUT_REQUIRED", `task=${stage.request.taskId}`));
  const env = { BRIDGE_STATE_KEY: "", BRIDGE_STATE_DIR: tempDir() };
  const { stderr } = await cli(["ask", `docs=${agent.url}`, "go"], { env });
  expect(await inspected([handleAfter("--task", stderr)], env)).toMatchObject({
    code: 0,
    opens: true,
    kind: "task",
    agent: "docs",
    taskId: /task=(.+)/.exec(stderr)[1],
    key: "current",
  });
});

test("opens an artifact link as it appears in a result", async () => {
  const link = `a2a://artifact/${sealed({ kind: "link", digest: "ab".repeat(16), from: null })}`;
  expect(await inspected([link])).toMatchObject({ code: 0, kind: "link", taskId: "t" });
});

test("an expired handle fails, and still says what it pointed at", async () => {
  expect(await inspected([sealed({ createdAt: 1000, expiresAt: 2000 })])).toMatchObject({
    code: 1,
    reason: "expired",
    taskId: "t",
    expiresAt: "1970-01-01T00:00:02.000Z",
  });
});

test("says why a handle does not open", async () => {
  expect(await inspected([sealed().slice(0, -4)])).toMatchObject({
    code: 1,
    opens: false,
    reason: "tampered",
  });
  expect(await inspected([sealed()], { BRIDGE_STATE_KEY: OTHER_KEY })).toMatchObject({
    reason: "unknown_key",
    problem: expect.stringContaining("BRIDGE_STATE_KEY_PREVIOUS"),
  });
});

test("says when a previous key opened it", async () => {
  const env = { BRIDGE_STATE_KEY: OTHER_KEY, BRIDGE_STATE_KEY_PREVIOUS: KEY };
  expect(await inspected([sealed()], env)).toMatchObject({ code: 0, key: "previous" });
});

test("under oauth a handle opens only with its owner's subject", async () => {
  const handle = sealed({}, oauthCaller(ISSUER, "alice").id);
  const env = { BRIDGE_AUTH: "oauth", BRIDGE_OAUTH_ISSUER: ISSUER };
  expect((await inspected([handle, "--subject", "alice"], env)).code).toBe(0);
  expect((await inspected([handle, "--subject", "bob"], env)).reason).toBe("tampered");
  expect((await cli(["inspect", handle], { env })).code).toBe(2);
  expect((await cli(["inspect", handle, "--subject", "alice"])).stderr).toContain("--oauth-issuer");
});

test("makes no key where there is none", async () => {
  const folder = tempDir();
  const { code } = await cli(["inspect", sealed(), "--state-dir", folder], { env: { BRIDGE_STATE_KEY: "" } });
  expect([code, readdirSync(folder)]).toEqual([78, []]);
});

test("an agent's ids cannot steer the terminal", async () => {
  const handle = sealed({ taskId: `a${ESCAPES}\nb` });
  const { stdout } = await cli(["inspect", handle]);
  expect(stdout).toContain("taskId     a b\n");
  expect(stdout + (await cli(["inspect", handle, "--json"])).stdout).not.toMatch(CONTROLS);
});
