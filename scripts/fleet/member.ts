import assert from "node:assert/strict";
import { lastingPort } from "./ports.ts";
import { Service } from "./service.ts";

/** One place in the pool: a name and a port, and whichever bridge process holds them now. */
export class Member {
  readonly port = lastingPort();
  readonly url = `http://127.0.0.1:${this.port}`;
  #service?: Service;
  readonly #earlierComplaints: string[] = [];

  constructor(
    readonly name: string,
    private readonly command: string[],
    private readonly environment: () => Record<string, string>,
  ) {}

  get pid(): number {
    return this.#live().pid;
  }

  /** Errors that any of its processes logged or printed. */
  get complaints(): string[] {
    return [...this.#earlierComplaints, ...(this.#service?.complaints ?? [])];
  }

  /** Starts a new process, with the fleet's settings as they are now. */
  async start(): Promise<void> {
    const env = { ...this.environment(), BRIDGE_PORT: `${this.port}`, BRIDGE_INSTANCE_ID: this.name };
    this.#earlierComplaints.push(...(this.#service?.complaints ?? []));
    this.#service = new Service(this.name, [...this.command, "serve"], env, "SIGKILL");
    await this.#service.answersAt(`${this.url}/readyz`);
  }

  async kill(): Promise<void> {
    await this.#live().end("SIGKILL");
  }

  async drain(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    assert.equal(await this.#live().end(signal), 0, `${this.name} should exit with 0 after ${signal}`);
  }

  async close(): Promise<void> {
    await this.#service?.end("SIGKILL");
  }

  /** A bridge that went down by itself must not pass for one that was killed. */
  #live(): Service {
    assert(this.#service?.running, `${this.name} should be running`);
    return this.#service;
  }
}
