import type { BridgeError } from "../../core/errors.ts";

/** What mends a request that failed, in terms of the field that addressed it and the setting that limited it. */
export function fixFor(
  { reason, message }: BridgeError,
  address: "base_url" | "endpoint",
  limit: string,
): string | undefined {
  if (reason === "agent_timeout") return `If the agent is only slow, raise ${limit}.`;
  if (/CERT|SIGNATURE/.test(message)) {
    return "If a private authority signed its certificate, set NODE_EXTRA_CA_CERTS to that authority's PEM file.";
  }
  if (/\b(base_url|set endpoint|headers|oauth)\b/i.test(message)) return undefined;
  return `Check that the agent is running. If it is at another address, set ${address}.`;
}
