import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Subprocess } from "bun";

const START_LIMIT_MS = 30_000;
const KEPT_LINES = 20;
const ROUTINE = /^\{.*"level":"(info|warn)"/;

/** A server in a child process. */
export class Service {
  readonly #child: Subprocess<"ignore", "ignore", "pipe">;
  /** The first lines on its stderr that were not routine JSON log lines. */
  readonly complaints: string[] = [];

  /** `lastSignal` ends it if this process exits first. */
  constructor(
    readonly name: string,
    command: string[],
    env: Record<string, string>,
    lastSignal: NodeJS.Signals,
  ) {
    this.#child = Bun.spawn(command, { env, stdin: "ignore", stdout: "ignore", stderr: "pipe" });
    const end = () => this.#child.kill(lastSignal);
    process.on("exit", end);
    void this.#child.exited.then(() => process.off("exit", end));
    void this.#listen();
  }

  get pid(): number {
    return this.#child.pid;
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Resolves once `url` gives any response. */
  async answersAt(url: string): Promise<void> {
    const signal = AbortSignal.timeout(START_LIMIT_MS);
    while (this.running && !signal.aborted) {
      if (await fetch(url, { method: "HEAD", keepalive: false, signal }).catch(() => undefined)) return;
      await Bun.sleep(20);
    }
    throw new Error(`${this.name} did not start:\n${this.complaints.join("\n")}`);
  }

  /** Resolves with the exit code. */
  end(signal: NodeJS.Signals): Promise<number> {
    this.#child.kill(signal);
    return this.#child.exited;
  }

  async #listen(): Promise<void> {
    for await (const line of createInterface(Readable.fromWeb(this.#child.stderr))) {
      if (!ROUTINE.test(line) && this.complaints.length < KEPT_LINES) this.complaints.push(line);
    }
  }
}
