import { settlesWithin } from "../core/time.ts";

export const EXIT = { ok: 0, failure: 1, usage: 2, config: 78 } as const;

/** A command line that parses, but cannot be carried out as it stands. */
export class UsageError extends Error {}

/** A log that nobody reads must not keep a bridge from stopping. */
const STDERR_WAIT_MS = 1000;

/** Ends the process once its output has been written, whatever connections are still open. */
export async function exit(code: number): Promise<never> {
  const flushed = (stream: NodeJS.WriteStream) => new Promise<void>((resolve) => stream.end(resolve));
  await Promise.all([flushed(process.stdout), settlesWithin(STDERR_WAIT_MS, flushed(process.stderr))]);
  process.exit(code);
}
