import { ConfigError, meant } from "./error.ts";
import { readText } from "./files.ts";
import { SETTINGS, type SettingRow, type Settings, settingsSchema } from "./settings.ts";

export type Environment = Record<string, string | undefined>;
/** Flag values by setting key, as in `{ waitMs: "0" }`. */
export type Flags = Record<string, unknown>;

interface Found {
  source: string;
  text: string;
}

export function loadSettings(env: Environment, flags: Flags = {}): Settings {
  refuseMisspelt(env);
  const found = new Map(SETTINGS.map((row) => [row.key, find(row, env, flags)]));
  if (found.get("agentsFile")?.source.startsWith("--")) found.delete("agentsConfig");

  const parsed = settingsSchema.safeParse(Object.fromEntries([...found].map(([key, at]) => [key, at?.text])));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(
    (issue) => `${found.get(String(issue.path[0]))?.source} ${issue.message}`,
  );
  throw new ConfigError([...new Set(problems)].join("\n"));
}

function find(
  { key, variable, flag, secret }: SettingRow,
  env: Environment,
  flags: Flags,
): Found | undefined {
  const flagged = flags[key];
  if (typeof flagged === "string" && flagged.trim()) return { source: flag, text: flagged.trim() };

  const text = env[variable]?.trim();
  const source = `${variable}_FILE`;
  const path = secret ? env[source]?.trim() : undefined;
  if (!path) return text ? { source: variable, text } : undefined;
  if (text) throw new ConfigError(`${variable} and ${source} are both set. Keep one.`);

  const stored = readText(path, source).trim();
  // A secret that failed to mount must not turn into a generated one. Having no previous key is ordinary.
  if (!stored && key !== "stateKeyPrevious") throw new ConfigError(`${source}: ${path} is empty.`);
  return { source, text: stored };
}

/** A slip would leave a default silently in force. Names far from ours may belong to other software. */
function refuseMisspelt(env: Environment): void {
  const known = SETTINGS.flatMap(({ variable, secret }) =>
    secret ? [variable, `${variable}_FILE`] : variable,
  );
  for (const name of Object.keys(env)) {
    if (!name.startsWith("BRIDGE_") || known.includes(name) || !env[name]?.trim()) continue;
    const guess = meant(name, known) ?? known.find((variable) => variable === `${name}_MS`);
    if (guess) throw new ConfigError(`${name} is not a setting. Did you mean ${guess}?`);
  }
}
