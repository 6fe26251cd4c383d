export const EXIT = { ok: 0, failure: 1, usage: 2, config: 78 } as const;

/** A command line that parses, but cannot be carried out as it stands. */
export class UsageError extends Error {}
