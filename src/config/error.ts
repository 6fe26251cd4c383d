import { closest, distance } from "fastest-levenshtein";

/** A setting that stops start-up. The message names the setting and the fix, and never holds a secret. */
export class ConfigError extends Error {}

/** The known name that `name` is probably a slip for. */
export function meant(name: string, known: readonly string[]): string | undefined {
  const nearest = closest(name, known);
  return known.length > 0 && distance(name, nearest) <= 2 ? nearest : undefined;
}
