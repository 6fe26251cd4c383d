import { isIPv6 } from "node:net";
import * as z from "zod";
import { isLoopback } from "../core/hosts.ts";
import { MAX_TIMER_MS } from "../core/limits.ts";
import { PRODUCT } from "../core/product.ts";

interface Help {
  about: string;
  /** The default in words, where it is not a plain value. */
  fallback?: string;
  /** A secret has a `_FILE` form and no flag, since other users can read a command line. */
  secret?: boolean;
}

const help = new Map<z.ZodType, Help>();

function setting<T extends z.ZodType>(schema: T, text: Help): T {
  help.set(schema, text);
  return schema;
}

const DAY_MS = 86_400_000;

function whole(min: number, max: number) {
  const fix = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, fix).transform(Number).pipe(z.number().min(min, fix).max(max, fix));
}

function oneOf<const T extends readonly [string, ...string[]]>(...values: T) {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(values, `must be one of ${values.join(", ")}`));
}

function listed<T>(item: z.ZodType<T, string>) {
  return z
    .string()
    .transform((text) => text.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(item));
}

export const sealKey = z
  .string()
  .regex(/^[\w+/-]{43}=?$/, `must be 32 bytes in base64. Make one with: ${PRODUCT} keygen`)
  .transform((text) => Buffer.from(text, "base64"));

export const bearerToken = z.string().regex(/^[!-~]+$/, "must be printable ASCII with no spaces");

export const waitMs = whole(0, MAX_TIMER_MS);

export function isSecure({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || (protocol === "http:" && isLoopback(hostname));
}

const secureUrl = z.string().refine((text) => {
  const url = URL.parse(text);
  if (!url || url.hash || url.search || url.username || url.password) return false;
  return isSecure(url);
}, "must be an https URL (or http on loopback) with no password, query or fragment");

const address = z
  .string()
  .transform((host) => host.replace(/^\[(.*)\]$/, "$1"))
  .refine(
    (host) => /^[\w.-]+$/.test(host) || isIPv6(host),
    "must be an address or a host name with no scheme or port, such as 127.0.0.1",
  );

/** No shell expands the ~ of `--flag=~/x`, or of a client's set-up, and a folder named ~ is dangerous to remove. */
const path = z
  .string()
  .refine((text) => !/^~(\/|$)/.test(text), "starts with ~, which only a shell expands. Give the full path");

const hostName = z
  .string()
  .refine(
    (text) => /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(text) && URL.canParse(`http://${text}`),
    "must be host names with no scheme or wildcard, such as bridge.example",
  )
  .transform((text) => new URL(`http://${text}`).hostname);

const origin = z
  .string()
  .refine(
    (text) => /^[a-z][a-z\d+.-]*:\/\/[^/*?#]+\/?$/i.test(text) && URL.canParse(text),
    "must be origins with no path or wildcard, such as https://app.example",
  )
  .transform((text) => `${new URL(text).protocol}//${new URL(text).host}`);

/** The one table behind parsing, `--help` and the reference page. */
export const settingsSchema = z.object({
  agentsConfig: setting(z.string().optional(), { about: "the agent list as JSON", secret: true }),
  agentsFile: setting(path.optional(), { about: "the agent list in a YAML or JSON file" }),
  stateKey: setting(sealKey.optional(), {
    about: "the key that seals handles: 32 bytes in base64 or base64url",
    fallback: "generated",
    secret: true,
  }),
  stateKeyPrevious: setting(listed(sealKey).default([]), {
    about: "comma-separated keys that only unseal",
    secret: true,
  }),
  stateDir: setting(path.optional(), {
    about: "where a generated key and token are kept",
    fallback: "$STATE_DIRECTORY, else the XDG state folder",
  }),
  host: setting(address.default("127.0.0.1"), { about: "the address to listen on" }),
  port: setting(whole(0, 65535).default(8722), { about: "the port to listen on; 0 picks a free one" }),
  auth: setting(oneOf("token", "oauth", "none").default("token"), {
    about: "how callers prove who they are: token, oauth, or none (loopback only)",
  }),
  token: setting(bearerToken.optional(), { about: "the bearer token", fallback: "generated", secret: true }),
  metricsToken: setting(bearerToken.optional(), {
    about: "opens /metrics and nothing else; needed for it under oauth",
    fallback: "the bearer token",
    secret: true,
  }),
  oauthIssuer: setting(secureUrl.optional(), { about: "for oauth: the issuer of callers' tokens" }),
  publicUrl: setting(secureUrl.optional(), {
    about: "this endpoint's URL as clients see it; for oauth, the audience",
  }),
  allowedHosts: setting(listed(hostName).default([]), {
    about: "Host names to serve beside the loopback ones; required on a wider bind",
  }),
  allowedOrigins: setting(listed(origin).default([]), {
    about: "browser origins to serve beside the loopback ones; they get CORS",
  }),
  name: setting(z.string().default(PRODUCT), { about: "the name in serverInfo" }),
  instanceId: setting(
    z
      .string()
      .regex(/^[ -~]{1,128}$/, "must be at most 128 printable ASCII characters")
      .default(() => crypto.randomUUID().slice(0, 8)),
    { about: "sent as the Bridge-Instance-Id response header", fallback: "random" },
  ),
  tools: setting(oneOf("skills", "generic").default("skills"), {
    about: "skills: a tool per skill and the generic tools; generic: only the generic ones",
  }),
  waitMs: setting(waitMs.default(50_000), {
    about: "how long a call waits before it hands back a handle; 0 is no limit",
  }),
  heartbeatMs: setting(whole(1, MAX_TIMER_MS).default(15_000), {
    about: "the progress tick while the agent is quiet",
  }),
  upstreamSilenceMs: setting(whole(1, MAX_TIMER_MS).default(600_000), {
    about: "a wait ends after this long with nothing new from the agent",
  }),
  discoveryTimeoutMs: setting(whole(1, MAX_TIMER_MS).default(20_000), { about: "the limit on a card fetch" }),
  requestTimeoutMs: setting(whole(1, MAX_TIMER_MS).default(30_000), {
    about: "the limit on one read or cancel",
  }),
  handleTtlMs: setting(whole(1, 3650 * DAY_MS).default(7 * DAY_MS), {
    about: "how long a handle opens",
    fallback: "604800000, 7 days",
  }),
  inlineChars: setting(whole(1, 2 ** 30).default(10_000), {
    about: "the budget per result for text and data",
  }),
  inlineBytes: setting(whole(1, 2 ** 30).default(1_048_576), {
    about: "the budget per result for images and audio",
  }),
  logLevel: setting(oneOf("debug", "info", "warn", "error", "silent").default("info"), {
    about: "debug, info, warn, error or silent",
  }),
});

export type Settings = z.output<typeof settingsSchema>;

export interface SettingRow extends Help {
  key: string;
  variable: string;
  flag: string;
}

export const PREFIX = "BRIDGE_";

export const SETTINGS: SettingRow[] = Object.entries(settingsSchema.shape).map(([key, schema]) => {
  const words = key.replace(/[A-Z]/g, "-$&").toLowerCase();
  return {
    key,
    variable: `${PREFIX}${words.replaceAll("-", "_").toUpperCase()}`,
    flag: `--${words}`,
    about: "",
    fallback: String(schema.parse(undefined) ?? "") || undefined,
    ...help.get(schema),
  };
});
