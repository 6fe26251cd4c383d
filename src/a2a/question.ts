import { BridgeError } from "../core/errors.ts";
import {
  isObject,
  type JsonObject,
  listOf,
  nestsTooDeep,
  objectOf,
  parseJson,
  stringOf,
} from "../core/json.ts";
import { TYPE_KEY } from "./asides.ts";
import { type Artifact, type Part, type Task, textsOf } from "./model.ts";

/** What a paused task asks, wherever its framework put that, and how the framework wants the answer. */
export interface Question {
  /** Empty for a pause with no message. */
  parts: Part[];
  /** A JSON Schema for the answer, if the agent sent one or its framework implies one. */
  schema?: JsonObject;
  /** Data that could be a form to fill in. A tool call never is. */
  sample?: JsonObject;
  wantsCredential: boolean;
  wrap(answer: Part[]): Part[];
}

/** A graph that pauses files its question as an artifact with this name. */
export function isInterrupt(artifact: Artifact): boolean {
  return artifact.name?.toLowerCase() === "interrupt";
}

export function questionOf({ status, artifacts }: Task): Question {
  const interrupt = artifacts.findLast(isInterrupt);
  const parts = [...(status.message?.parts ?? []), ...(interrupt?.parts ?? [])].filter(
    (part) => part.aside !== "thought" && (part.kind !== "text" || part.text.trim()),
  );
  const calls = parts.flatMap((part) => toolCallOf(part) ?? []);
  if (calls.length > 0) return toolCallQuestion(parts, calls);

  const data = parts.flatMap((part) => (part.kind === "data" && isObject(part.data) ? [part.data] : []));
  const schema = data.map(schemaIn).find(Boolean);
  const approval = data.some((object) => "resumeSchema" in object) ? soleSwitch(schema) : undefined;
  return {
    parts,
    schema,
    sample: data.length === 1 && !schema && !interrupt ? data[0] : undefined,
    wantsCredential: false,
    wrap(answer) {
      if (approval) return asDecision(answer, approval);
      return interrupt ? answer.map(asResume) : answer;
    },
  };
}

interface ToolCall {
  id: unknown;
  name: string;
  args?: JsonObject;
  /** The metadata key that marks it as a call, such as `adk_type`. The response is marked by the same one. */
  marker: string;
}

function toolCallOf(part: Part): ToolCall | undefined {
  if (part.kind !== "data" || !isObject(part.data)) return undefined;
  const marks = Object.entries(part.metadata ?? {});
  const marker = marks.find(([key, value]) => value === "function_call" && TYPE_KEY.test(key))?.[0];
  const name = stringOf(part.data.name);
  return marker && name ? { id: part.data.id, name, args: objectOf(part.data.args), marker } : undefined;
}

const CONFIRMATION = {
  type: "object",
  properties: { confirmed: { type: "boolean", title: "Approve" } },
  required: ["confirmed"],
};

/** The task is parked on tool calls, and resumes only on a response to each. */
function toolCallQuestion(parts: Part[], calls: ToolCall[]): Question {
  const confirms = calls.every(({ name }) => name.endsWith("request_confirmation"));
  return {
    parts,
    schema: confirms ? CONFIRMATION : calls.length === 1 ? schemaIn(calls[0]?.args ?? {}) : undefined,
    wantsCredential: calls.some(({ name }) => name.endsWith("request_credential")),
    wrap(given) {
      const answer = confirms ? asDecision(given, "confirmed") : given;
      const data = answer.find((part) => part.kind === "data");
      const wrapped = objectOf(data?.data);
      const response = data
        ? (wrapped && "id" in wrapped && wrapped.response) || data.data
        : { result: textOf(answer) };
      const responses = calls.map(
        ({ id, name, marker }): Part => ({
          kind: "data",
          data: { id, name, response },
          metadata: { [marker]: "function_response" },
        }),
      );
      return [...responses, ...answer.filter((part) => (data ? part !== data : part.kind !== "text"))];
    },
  };
}

function asResume(part: Part): Part {
  return part.kind !== "data" || (isObject(part.data) && "resume" in part.data)
    ? part
    : { kind: "data", data: { resume: part.data } };
}

/** The data is a schema, or holds one under a name such as `schema`, `resumeSchema` or `form`. */
function schemaIn(data: JsonObject): JsonObject | undefined {
  const named = Object.entries(data).flatMap(([key, value]) => {
    if (!/schema$|^form$/i.test(key) || key === "$schema") return [];
    return [typeof value === "string" && !nestsTooDeep(value) ? parseJson(value) : value];
  });
  return [data, ...named].filter(isObject).find(({ type = "object", properties }) => {
    return type === "object" && isObject(properties) && Object.values(properties).every(isObject);
  });
}

/** The name of the one boolean that a schema requires, if that is all it requires. */
function soleSwitch(schema: JsonObject | undefined): string | undefined {
  const [name, ...others] = listOf(schema?.required);
  if (typeof name !== "string" || others.length > 0) return undefined;
  return objectOf(objectOf(schema?.properties)?.[name])?.type === "boolean" ? name : undefined;
}

const YES =
  /^(y|yes|yep|ok|okay|sure|true|approved?|confirm(ed)?|accept(ed)?|allow(ed)?|proceed|go|ahead|do)$/;
const NO = /^(n|no|nope|false|den(y|ied)|declined?|reject(ed)?|cancel|stop|don't|not)$/;
const FILLER = /^(i|it|this|that|please|thanks|and)$/;

/** A framework reads words that it does not know as a refusal, silently. So only plain ones become a decision. */
function asDecision(answer: Part[], field: string): Part[] {
  if (answer.some((part) => part.kind === "data")) return answer;
  const text = textOf(answer);
  const words = (text.toLowerCase().match(/[\p{L}\p{N}'?]+/gu) ?? []).filter((word) => !FILLER.test(word));
  const plain = words.length > 0 && words.every((word) => YES.test(word) || NO.test(word));
  // "No, it is too much" refuses, but "no problem" does not, and "yes, but only half" approves nothing.
  const refuses = plain
    ? words.some((word) => NO.test(word))
    : /^\s*(no|denied|declined|rejected)\s*[,.;:!-]/i.test(text);
  const typed = objectOf(nestsTooDeep(text) ? undefined : parseJson(text));
  if (!plain && !refuses && !typed) {
    throw new BridgeError(
      "invalid_input",
      `The agent asks for a decision, and nothing was sent. Answer just "yes" or "no", or pass data with "${field}".`,
    );
  }
  return [
    { kind: "data", data: typed ?? { [field]: !refuses } },
    ...answer.filter((part) => part.kind !== "text"),
  ];
}

function textOf(parts: Part[]): string {
  return textsOf(parts).join("\n");
}
