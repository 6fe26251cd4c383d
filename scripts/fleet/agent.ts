import { serveSampleAgent } from "../../src/demo/agent.ts";
import type { Script } from "../../src/demo/executor.ts";

export interface CountingAgent {
  url: string;
  /** Every message that arrived, opening or answer. */
  readonly messages: number;
  /** Those that had arrived before. */
  repeats: string[];
  stop(): Promise<void>;
}

/** The sample agent, counting messages as they come off the wire, before it could refuse or ignore one. */
export function countingAgent(script?: Script): CountingAgent {
  const seen = new Set<string>();
  const repeats: string[] = [];
  const agent = serveSampleAgent({
    script,
    intercept(_, body) {
      const message = body && JSON.parse(body).params?.message;
      if (!message) return undefined;
      const words = JSON.stringify([message.taskId, message.parts]);
      if (seen.has(words)) repeats.push(words);
      seen.add(words);
      return undefined;
    },
  });
  return {
    ...agent,
    repeats,
    get messages() {
      return seen.size + repeats.length;
    },
  };
}
