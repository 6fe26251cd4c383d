import { readFileSync } from "node:fs";
import { codeOf } from "../core/errors.ts";
import { ConfigError } from "./error.ts";

/** Reads the file that `setting` names. */
export function readText(path: string, setting: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new ConfigError(
      error instanceof TypeError
        ? `${setting}: ${path} is not UTF-8 text. Save it as UTF-8.`
        : `${setting}: cannot read ${path} (${codeOf(error)}). Check the path and its permissions.`,
    );
  }
}
