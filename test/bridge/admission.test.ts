import { expect, test } from "bun:test";
import { Admission } from "../../src/bridge/admission.ts";
import { gate } from "../support/waiting.ts";

/** Starts calls that never end, and says how many were let in. */
function fill(admission, agentId, calls) {
  const before = admission.heldBy(agentId);
  for (let n = 0; n < calls; n++) admission.admit(agentId, () => gate().opened).catch(() => {});
  return admission.heldBy(agentId) - before;
}

test("one agent alone gets all 10,000 places", async () => {
  const admission = new Admission(1);
  expect(fill(admission, "a", 10_001)).toBe(10_000);
  await expect(admission.admit("a", expect.unreachable)).rejects.toMatchObject({ reason: "overloaded" });
});

test("an agent that hangs leaves room for the others", () => {
  const admission = new Admission(3);
  expect(fill(admission, "hung", 10_000)).toBe(9000);
  expect(fill(admission, "b", 50)).toBe(50);
});

test("a call that fails gives its place back", async () => {
  const admission = new Admission(1, 1);
  await expect(admission.admit("a", () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  expect(await admission.admit("a", async () => "served")).toBe("served");
});
