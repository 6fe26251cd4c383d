export const EXIT = { ok: 0, failure: 1, usage: 2, config: 78 } as const;

/** Ends the process once its output has been written, whatever connections are still open. */
export async function exit(code: number): Promise<never> {
  const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write("", resolve));
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit(code);
}
