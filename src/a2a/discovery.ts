import { A2A_PROTOCOL_VERSION, A2A_VERSION_HEADER, AGENT_CARD_PATH } from "@a2a-js/sdk";
import { BridgeError } from "../core/errors.ts";
import { shown } from "../core/hosts.ts";
import { MAX_CARD_BYTES } from "../core/limits.ts";
import { type Card, parseCard } from "./card.ts";
import type { Credentials } from "./credentials.ts";
import { agentJson, guardedFetch, readText } from "./fetch.ts";
import { refusalOf } from "./refusal.ts";

export interface Discovered {
  card: Card;
  url: URL;
  /** How long the card's HTTP headers say it may be reused. */
  freshMs: number;
}

/** One place that was tried, and what was wrong with it if the card was not there. */
export type OnAttempt = (url: URL, problem?: BridgeError) => void;

const CARD_FILES = [AGENT_CARD_PATH, ".well-known/agent.json"];
const DEFAULT_FRESH_MS = 60_000;
const MAX_FRESH_MS = 300_000;

/** Where a card may be, best first: under the base path, at the URL itself, then under the origin. */
export function cardLocations(baseUrl: string): URL[] {
  const base = new URL(baseUrl);
  if (base.pathname.endsWith(".json")) return [base];
  const under = (path: string) =>
    CARD_FILES.map((file) => Object.assign(new URL(base), { pathname: `${path}/${file}` }));
  const path = base.pathname.replace(/\/+$/, "");
  return path ? [...under(path), base, ...under("")] : [...under(""), base];
}

export async function discover(
  locations: URL[],
  credentials: Credentials,
  signal: AbortSignal,
  onAttempt?: OnAttempt,
): Promise<Discovered> {
  const problems: BridgeError[] = [];
  for (const url of locations) {
    // A card that wants credentials must not give way to another agent's card at the origin.
    if (problems.some(isLocked) && isAtOrigin(url) && !locations.slice(0, 1).every(isAtOrigin)) break;
    try {
      const found = await credentials.asBridge((headers) => fetchCard(url, headers, signal));
      onAttempt?.(url);
      return found;
    } catch (error) {
      if (!(error instanceof BridgeError)) throw error;
      onAttempt?.(url, error);
      if (!(error instanceof NoCard || isLocked(error))) throw error;
      problems.push(error);
    }
  }
  throw (
    problems.find(isLocked) ??
    new BridgeError(
      "agent_unreachable",
      `No Agent Card was found. Set base_url to the card's exact URL. ${problems.map(({ message }) => message).join(" ")}`,
    )
  );
}

function isLocked(problem: BridgeError): boolean {
  return problem.reason === "agent_unauthorized";
}

function isAtOrigin(url: URL): boolean {
  return url.pathname.startsWith("/.well-known/");
}

/** Something other than a card is at this location. */
class NoCard extends BridgeError {
  constructor(url: URL, what: string) {
    super("agent_unreachable", `${shown(url)} gave ${what}.`);
  }
}

async function fetchCard(url: URL, secret: Record<string, string>, signal: AbortSignal): Promise<Discovered> {
  const publicHeaders = { Accept: "application/json", [A2A_VERSION_HEADER]: A2A_PROTOCOL_VERSION };
  const headers = { ...secret, ...publicHeaders };
  const response = await guardedFetch(url, { method: "GET", headers, publicHeaders, signal });
  const { status } = response;
  if (!response.ok || response.headers.get("content-type")?.startsWith("text/event-stream")) {
    await response.body?.cancel();
    const refused = status >= 500 || [401, 403, 429].includes(status);
    throw refused ? refusalOf(undefined, status) : new NoCard(url, `HTTP ${status}`);
  }
  const json = agentJson(await readText(response, MAX_CARD_BYTES, signal));
  if (json === undefined) throw new NoCard(url, "something that is not JSON");
  try {
    return { card: parseCard(json), url, freshMs: freshness(response.headers) };
  } catch (error) {
    // A base URL often has a JSON home page of its own.
    throw url.pathname.endsWith(".json") ? error : new NoCard(url, "JSON that is not an Agent Card");
  }
}

/** RFC 9111, section 4.2. */
function freshness(headers: Headers): number {
  const control = headers.get("cache-control") ?? "";
  if (/no-(cache|store)/i.test(control)) return 0;
  const maxAge = /(?:^|[\s,])max-age="?(\d+)/i.exec(control)?.[1];
  const expires = headers.get("expires");
  let lifetime = DEFAULT_FRESH_MS;
  if (maxAge) lifetime = (Number(maxAge) - (Number(headers.get("age")) || 0)) * 1000;
  else if (expires) lifetime = Date.parse(expires) - (Date.parse(headers.get("date") ?? "") || Date.now());
  return Math.min(Math.max(lifetime || 0, 0), MAX_FRESH_MS);
}
