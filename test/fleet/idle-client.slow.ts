import { test } from "bun:test";
import { bridgeWithUnreadResults } from "./probed-bridge.ts";

// It sits out the real idle timeout, so plain `bun test` leaves it out: bun test ./test/fleet/idle-client.slow.ts
test("clients that stay, and never read their results, are cut off and leave nothing behind", async () => {
  const { bridge } = await bridgeWithUnreadResults(4);
  await Bun.sleep(120_000);
  await bridge.expectNothingLeft(30_000);
}, 200_000);
