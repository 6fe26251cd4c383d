/** Failures that the caller can mend. */
const CALLER_REASONS = [
  "tampered",
  "unknown_key",
  "unknown_version",
  "expired",
  "unknown_agent",
  "task_not_found",
  "task_terminal",
  "not_awaiting_input",
  "auth_required",
  "declined",
  "dismissed",
  "invalid_input",
] as const;

export type Reason =
  | (typeof CALLER_REASONS)[number]
  | "agent_unreachable"
  | "agent_timeout"
  | "agent_silent"
  | "agent_unauthorized"
  | "agent_error"
  | "agent_bad_reply"
  | "unknown_state"
  | "too_large"
  | "overloaded";

/** Every failure that the bridge expects. `message` is the bridge's own words, so it is safe to log. */
export class BridgeError extends Error {
  constructor(
    readonly reason: Reason,
    message: string,
    /** Words of the agent or the caller. They are shown to the caller and never logged. */
    readonly quote?: string,
  ) {
    super(message);
  }

  get isCallerFault(): boolean {
    return CALLER_REASONS.some((reason) => reason === this.reason);
  }

  get forCaller(): string {
    return this.quote ? `${this.message}\n${this.quote}` : this.message;
  }
}

export function hasReason(error: unknown, ...reasons: Reason[]): error is BridgeError {
  return error instanceof BridgeError && reasons.includes(error.reason);
}

/** The system's name for a failure, such as `ENOENT`. Unlike its message, that holds no path or secret. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
