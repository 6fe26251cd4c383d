import { constants } from "node:os";

/** A runner such as `npm start` forwards the signal that its process group was sent, so one arrives as two. */
const ECHO_MS = 500;

/** Resolves on the first SIGTERM or SIGINT. A second one ends the process at once. */
export function firstSignal(): Promise<NodeJS.Signals> {
  const { promise, resolve } = Promise.withResolvers<NodeJS.Signals>();
  let heardAt: number | undefined;
  for (const signal of ["SIGTERM", "SIGINT"] as const) {
    process.on(signal, () => {
      heardAt ??= performance.now();
      if (performance.now() - heardAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
      resolve(signal);
    });
  }
  return promise;
}
