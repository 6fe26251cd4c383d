import type { Flags } from "../config/load.ts";
import { serveSampleAgent } from "../demo/agent.ts";
import { showTask } from "../demo/tour.ts";
import { startInstance } from "./instance.ts";
import { printConnection, serveUntil } from "./serve.ts";
import { firstSignal } from "./signals.ts";

export async function demo(flags: Flags): Promise<number> {
  const signal = firstSignal();
  const agent = serveSampleAgent();
  // Log lines would break up the tour, so there are none unless they are asked for.
  const env = { ...process.env, BRIDGE_LOG_LEVEL: process.env.BRIDGE_LOG_LEVEL || "warn" };
  const instance = await startInstance([`demo=${agent.url}`], flags, env, process.stderr);
  const { url, access } = instance;
  if (access.mode !== "oauth")
    await showTask(url, access.mode === "token" ? access.token : undefined, console.log);
  printConnection(instance);
  return serveUntil(signal, instance);
}
