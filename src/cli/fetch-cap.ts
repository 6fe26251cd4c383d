const VARIABLE = "BUN_CONFIG_MAX_HTTP_REQUESTS";
const CAP = "65535";
const LONG_RUNNING = ["serve", "stdio", "demo"];

/**
 * Bun runs 256 fetches at once and queues the rest, so one slow agent could stall all the others. The cap is read
 * only at start, so a command that serves replaces its process, under the same pid, before it loads anything.
 */
export function liftFetchCap(): void {
  const args = process.argv.slice(2);
  if (process.env[VARIABLE] || !LONG_RUNNING.includes(args[0] ?? "")) return;
  const script = Bun.isStandaloneExecutable ? [] : [...process.execArgv, Bun.main];
  try {
    process.execve?.(process.execPath, [process.argv0, ...script, ...args], {
      ...process.env,
      [VARIABLE]: CAP,
    });
  } catch {
    // An emulator cannot start its guest again. Bun's warning that execve is experimental would now reach the log.
    process.removeAllListeners("warning");
    const line = {
      time: new Date().toISOString(),
      level: "warn",
      event: "fetch.capped",
      fix: `Set ${VARIABLE}=${CAP}`,
    };
    process.stderr.write(`${JSON.stringify(line)}\n`);
  }
}
