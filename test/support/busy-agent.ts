import { startAgent } from "./agents.ts";
import { afterTest } from "./cleanup.ts";
import { gate } from "./waiting.ts";

/** An agent that works on each task until `finish` is called. A `mute` one does not even say that it has a task. */
export function busyAgent({ mute = false } = {}) {
  const { opened, open } = gate();
  afterTest(open);
  const agent = startAgent(async (stage) => {
    if (!mute) stage.status("WORKING");
    await opened;
    stage.complete("Done.");
  });
  return Object.assign(agent, { finish: open });
}
