import { BridgeError } from "../core/errors.ts";
import { nestsTooDeep, objectOf, parseJson } from "../core/json.ts";
import { type Part, textsOf } from "./model.ts";

const YES =
  /^(y|yes|yep|yeah|ok|okay|sure|true|approved?|confirm(ed)?|accept(ed)?|allow(ed)?|proceed|continue|go|do)$/;
const NO = /^(n|no|nope|false|den(y|ied)|declined?|reject(ed)?|cancel|stop|abort|don't|not)$/;
const FILLER = /^(i|it|this|that|the|tool|call|request|action|ahead|please|thanks?|you|and)$/;
/** "No, it is too much" refuses, but "no problem" does not. */
const NO_WITH_REASON = /^\s*(no|denied|declined|rejected)\s*[,.;:!-]/i;

/**
 * Turns words into the boolean `field` that an approval resumes on. A framework silently reads anything else as a
 * refusal, and "yes, but only half" approves nothing, so words that are not plain are an error.
 */
export function asDecision(answer: Part[], field: string): Part[] {
  if (answer.some((part) => part.kind === "data")) return answer;
  const text = textsOf(answer).join("\n");
  const typed = objectOf(nestsTooDeep(text) ? undefined : parseJson(text));
  const approves = verdictOf(text);
  if (!typed && approves === undefined) {
    throw new BridgeError(
      "invalid_input",
      `The agent asks for a decision, and nothing was sent. Answer just "yes" or "no", or pass data with "${field}".`,
    );
  }
  const files = answer.filter((part) => part.kind !== "text");
  return [{ kind: "data", data: typed ?? { [field]: approves } }, ...files];
}

function verdictOf(text: string): boolean | undefined {
  if (NO_WITH_REASON.test(text)) return false;
  const words = text
    .toLowerCase()
    .replaceAll("’", "'")
    .split(/[\s,.;:!"-]+/)
    .filter((word) => word && !FILLER.test(word));
  if (words.length === 0 || !words.every((word) => YES.test(word) || NO.test(word))) return undefined;
  return !words.some((word) => NO.test(word));
}
