import { readRequestBody } from "@modelcontextprotocol/server";
import { nestsTooDeep, parseJson } from "../core/json.ts";
import { MAX_REQUEST_BYTES } from "../core/limits.ts";
import { NOT_JSON, oversized, TOO_DEEP, TOO_LONG } from "../mcp/refusals.ts";

/** A request's JSON, or the response that refuses it. */
export async function readBody(request: Request): Promise<{ json: unknown } | Response> {
  const read = await readRequestBody(request, MAX_REQUEST_BYTES);
  if (read.tooLarge) return Response.json(oversized(TOO_LONG), { status: 413 });
  if (nestsTooDeep(read.text)) return Response.json(oversized(TOO_DEEP), { status: 400 });
  const json = parseJson(read.text);
  return json === undefined ? Response.json(NOT_JSON, { status: 400 }) : { json };
}
