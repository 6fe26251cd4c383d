import { cpuMicroseconds } from "./cpu-time.ts";

/** One thing to time: the process that pays, and a call that throws if its reply is wrong. */
export interface Trial {
  pid: number;
  call(): Promise<unknown>;
}

export interface Load {
  warmUp: number;
  rounds: number;
  /** In each round. */
  calls: number;
  atOnce: number;
}

/** Bun's compiler threads stay busy for tens of thousands of calls, and their time would count as the calls'. */
export const STEADY: Load = { warmUp: 30_000, rounds: 9, calls: 600, atOnce: 16 };

export async function repeat(calls: number, atOnce: number, call: () => Promise<unknown>): Promise<void> {
  let left = calls;
  const worker = async () => {
    while (left-- > 0) await call();
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

/**
 * Microseconds of CPU and of elapsed time for each call, in the median round. The trials take turns, so that a
 * noisy spell falls on all of them.
 */
export async function measure(trials: Trial[], { warmUp, rounds, calls, atOnce }: Load) {
  for (const { call } of trials) await repeat(warmUp, atOnce, call);
  const samples = trials.map(() => ({ cpu: [], elapsed: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const [index, { pid, call }] of trials.entries()) {
      const cpuBefore = cpuMicroseconds(pid);
      const startedAt = performance.now();
      await repeat(calls, atOnce, call);
      samples[index].elapsed.push(((performance.now() - startedAt) * 1000) / calls);
      samples[index].cpu.push((cpuMicroseconds(pid) - cpuBefore) / calls);
    }
  }
  return samples.map(({ cpu, elapsed }) => ({ cpu: percentile(cpu), elapsed: percentile(elapsed) }));
}

export function percentile(values: number[], rank = 50): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * rank) / 100) - 1];
}
