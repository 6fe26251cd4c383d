import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { createLog, faultFields } from "../../src/telemetry/log.ts";

function logTo(level, sink = {}) {
  const lines = [];
  return { lines, log: createLog(level, { write: (line) => lines.push(line), ...sink }) };
}

const anyText = fc
  .array(fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\n", "\r", "\x1b[2J", "\x9b", '"')))
  .map((pieces) => pieces.join(""));

test.each([
  ["debug", ["debug", "info", "warn", "error"]],
  ["warn", ["warn", "error"]],
  ["silent", []],
])("the level %s lets through %j", (threshold, expected) => {
  const { lines, log } = logTo(threshold);
  for (const write of Object.values(log)) write("event");
  expect(lines.map((line) => JSON.parse(line).level)).toEqual(expected);
});

test("any value stays inside one JSON line, which is safe to show on a terminal", () => {
  void fc.assert(
    fc.property(anyText, (taskId) => {
      const { lines, log } = logTo("info");
      log.info("call", { taskId, absent: undefined });
      expect(lines[0]).toMatch(/^\P{Cc}+\n$/u);
      expect(JSON.parse(lines[0])).toEqual({
        time: expect.any(String),
        level: "info",
        event: "call",
        taskId,
      });
    }),
    { seed: 1 },
  );
});

describe("on a terminal", () => {
  test("a line is words and pairs", () => {
    const { lines, log } = logTo("info", { isTTY: true });
    log.warn("card.failed", { agent: "docs", problem: "No card", reason: undefined });
    expect(lines[0]).toMatch(/^\d\d:\d\d:\d\d warn {2}card\.failed agent=docs problem="No card"\n$/);
  });

  test("no value can start a line or move the cursor", () => {
    void fc.assert(
      fc.property(anyText, (taskId) => {
        const { lines, log } = logTo("info", { isTTY: true });
        log.info("call", { taskId });
        expect(lines[0]).toMatch(/^\P{Cc}+\n$/u);
      }),
      { seed: 1 },
    );
  });
});

test("lines beyond a bounded backlog are dropped, and counted once the reader is back", () => {
  const held = [];
  const write = (line, written) => {
    held.push({ ...JSON.parse(line), written });
    return false;
  };
  const log = createLog("info", { write });
  const filler = "x".repeat(100_000);
  for (let line = 0; line < 100; line++) log.info("call", { filler });
  const kept = held.splice(0);
  expect(kept).toHaveLength(42);

  for (const { written } of kept) written();
  log.info("next");
  expect(held).toMatchObject([{ level: "warn", event: "log.dropped", lines: 58 }, { event: "next" }]);
});

test("a fault is logged by its kind and place, and never by its words", () => {
  const fields = faultFields(new RangeError("secret\n    at secret (secret.ts:1:1)"));
  expect(fields).toEqual({ error: "RangeError", stack: expect.stringContaining("log.test.ts") });
  expect(JSON.stringify([fields, faultFields("secret")])).not.toContain("secret");
});
