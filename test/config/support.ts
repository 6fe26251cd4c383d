import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../../src/config/error.ts";
import { tempDir } from "../support/cleanup.ts";

export function fileWith(content) {
  const path = join(tempDir(), "file");
  writeFileSync(path, content);
  return path;
}

/** The message with which `load` stops start-up. */
export async function refusal(load) {
  try {
    await load();
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
  throw new Error("It was accepted");
}
