import { constants } from "node:os";

/** Resolves on the first SIGTERM or SIGINT. A second one ends the process at once. */
export function firstSignal(): Promise<NodeJS.Signals> {
  const { promise, resolve } = Promise.withResolvers<NodeJS.Signals>();
  let heard = false;
  for (const signal of ["SIGTERM", "SIGINT"] as const) {
    process.on(signal, () => {
      if (heard) process.exit(128 + constants.signals[signal]);
      heard = true;
      resolve(signal);
    });
  }
  return promise;
}
