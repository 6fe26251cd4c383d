import type { Agent } from "../../a2a/agent.ts";
import type { Version } from "../../a2a/card.ts";
import { isRefusal } from "../../a2a/refusal.ts";
import type { Route } from "../../a2a/route.ts";
import type { AgentConfig } from "../../config/agent.ts";
import { SHARED_CALLER } from "../../core/caller.ts";
import { BridgeError } from "../../core/errors.ts";
import { fixFor } from "./fixes.ts";
import type { Step } from "./report.ts";

/** `speaks` is set when the endpoint turned out to speak the other version. */
type Finding = Omit<Step, "step"> & { speaks?: Version };

/**
 * Reads a task that does not exist. That starts no work, and still shows whether the endpoint is there, takes the
 * credentials and speaks the version. `pinnedTo` gives an agent that cannot fall back to the other version.
 */
export async function probe(
  config: AgentConfig,
  { version, binding }: Route,
  pinnedTo: (version: Version) => Agent,
): Promise<Finding> {
  if (config.oauth?.grant === "token_exchange") {
    return {
      status: "skipped",
      detail: "The endpoint takes a token exchanged for a caller's, and there is none here.",
    };
  }
  const first = await readNothing(pinnedTo(version));
  if (!(first instanceof BridgeError)) return first;
  if (!isRefusal(first, "dialect")) return findingOf(first);

  const other = version === "1.0" ? "0.3" : "1.0";
  const second = await readNothing(pinnedTo(other));
  if (second === ANSWERS) {
    const detail = `The endpoint speaks A2A ${other}, not ${version}.`;
    return config.version
      ? { status: "failed", detail, fix: `Set version: "${other}", or remove version.` }
      : {
          status: "warning",
          detail,
          fix: `The bridge falls back by itself. Set version: "${other}" to spare it that.`,
          speaks: other,
        };
  }
  // Over REST, a bare 404 is also how some agents say that there is no such task.
  if (binding !== "rest" && /HTTP 40[45]/.test(first.message))
    return { status: "failed", detail: first.message };
  return {
    status: "warning",
    detail: `The endpoint reads tasks in neither A2A version. ${first.message}`,
    fix: "If this agent keeps no tasks, set start: stream. Otherwise check endpoint and binding.",
  };
}

const ANSWERS: Finding = { status: "ok", detail: "The endpoint answers a read of a task." };

async function readNothing(agent: Agent): Promise<Finding | BridgeError> {
  try {
    const { url } = (await agent.connect()).route;
    // Anyone can write any host into a card, and looking at a card should not make the bridge call it.
    if (!agent.config.endpoint && url.hostname !== new URL(agent.config.base_url).hostname) {
      return {
        status: "skipped",
        detail: `The card names another host, ${url.host}, which was not contacted.`,
        fix: "To have it tried, set endpoint to the URL above.",
      };
    }
    await agent.get(crypto.randomUUID(), {
      caller: SHARED_CALLER,
      trace: {},
      signal: new AbortController().signal,
    });
    return ANSWERS;
  } catch (error) {
    if (!(error instanceof BridgeError)) throw error;
    return error.reason === "task_not_found" ? ANSWERS : error;
  } finally {
    agent.close();
  }
}

function findingOf(error: BridgeError): Finding {
  if (["agent_unreachable", "agent_timeout", "agent_unauthorized"].includes(error.reason)) {
    return {
      status: "failed",
      detail: error.message,
      fix: fixFor(error, "endpoint", "BRIDGE_REQUEST_TIMEOUT_MS"),
    };
  }
  // Many working agents have no proper error for an unknown task.
  return {
    status: "warning",
    detail: `The endpoint is there, but did not answer a read of an unknown task as A2A says. ${error.message}`,
    fix: "Try the agent with ask. If that fails too, check endpoint and binding.",
  };
}
