import { type ElicitRequestFormParams, specTypeSchemas } from "@modelcontextprotocol/server";
import type { Part } from "../a2a/model.ts";
import type { Question } from "../a2a/question.ts";
import { BridgeError } from "../core/errors.ts";
import { isObject, type JsonObject, listOf, objectOf, stringsOf } from "../core/json.ts";
import { checkerFor } from "./schema.ts";

export interface Form {
  schema: ElicitRequestFormParams["requestedSchema"];
  /** The fallback of one text field, whose answer goes back as text and not as data. */
  freeText: boolean;
}

const FREE_TEXT: Form = {
  schema: {
    type: "object",
    properties: { message: { type: "string", title: "Answer" } },
    required: ["message"],
  },
  freeText: true,
};

/** Whole names, so that `max_tokens` and `issue_key` stay ordinary. Case and separators are ignored. */
const CREDENTIALS = new Set(
  `password passwd passphrase pwd newpassword currentpassword secret clientsecret secretkey apisecret privatekey
   apikey xapikey accesskey secretaccesskey token apitoken accesstoken refreshtoken authtoken bearertoken idtoken
   sessiontoken personalaccesstoken credential credentials otp totp mfacode cvv cvc cardnumber`.split(/\s+/),
);

/** The agent's schema if it fits a flat form, else the fields of its flat data, else one text field. */
export function formOf({ schema, sample }: Question): Form {
  const fields = schema ? fitted(schema) : sample && fitted(derived(sample));
  return fields ? { schema: fields, freeText: false } : FREE_TEXT;
}

/** MCP forbids asking for a credential in a form, and a schema that fits no form would ask for it as text. */
export function asksForCredential(question: Question): boolean {
  return question.wantsCredential || hasCredential(question.schema ?? formOf(question).schema);
}

function hasCredential(schema: JsonObject): boolean {
  return Object.entries(objectOf(schema.properties) ?? {}).some(
    ([name, field]) =>
      CREDENTIALS.has(name.toLowerCase().replace(/[^a-z]/g, "")) ||
      (isObject(field) && (field.format === "password" || hasCredential(field))),
  );
}

/** Checks what a person filled in, and gives it as the agent should get it. */
export function partsFromForm({ schema, freeText }: Form, content: JsonObject): Part[] {
  const problem = checkerFor({ ...schema, additionalProperties: false })(content);
  if (problem)
    throw new BridgeError("invalid_input", "The answer does not fit the form, and was not sent.", problem);
  return [freeText ? { kind: "text", text: String(content.message) } : { kind: "data", data: content }];
}

/** A value gives its field a type and a default. A list or an object makes a field that fits no form. */
function derived(sample: JsonObject): JsonObject {
  const fields = Object.entries(sample).map(([name, value]) => [
    name,
    value === null || value === "" ? { type: "string" } : { type: typeof value, default: value },
  ]);
  return { properties: Object.fromEntries(fields) };
}

function fitted(schema: JsonObject): Form["schema"] | undefined {
  const fields = Object.entries(objectOf(schema.properties) ?? {});
  const required = [...new Set(stringsOf(schema.required))];
  const names = fields.map(([name]) => name);
  if (names.length === 0 || names.some((name) => name in Object.prototype)) return undefined;
  if (!required.every((name) => names.includes(name))) return undefined;

  const properties = Object.fromEntries(
    fields.map(([name, field]) => [name, plainField(objectOf(field) ?? {})]),
  );
  const requestedSchema = { type: "object", properties, ...(required.length > 0 && { required }) };
  const checked = specTypeSchemas.ElicitRequestFormParams["~standard"].validate({
    message: "",
    requestedSchema,
  });
  return checked.issues ? undefined : checked.value.requestedSchema;
}

const FORMATS: unknown[] = ["email", "uri", "date", "date-time"];

/** Restates what schema generators commonly write in the words that MCP's forms allow. */
function plainField(field: JsonObject): JsonObject {
  const { anyOf, format, pattern: _, default: initial, ...rest } = field;
  const options = listOf(anyOf).filter((option) => objectOf(option)?.type !== "null");
  const types = listOf(rest.type).filter((type) => type !== "null");
  return {
    ...(Array.isArray(rest.enum) && { type: "string" }),
    ...rest,
    ...(options.length === 1 && plainField(objectOf(options[0]) ?? {})),
    ...(types.length === 1 && { type: types[0] }),
    ...(FORMATS.includes(format) && { format }),
    ...(initial != null && { default: initial }),
  };
}
