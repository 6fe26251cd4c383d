import { BridgeError } from "../core/errors.ts";
import {
  isObject,
  type JsonObject,
  objectOf,
  objectsOf,
  spellingOf,
  stringOf,
  stringsOf,
} from "../core/json.ts";

export type Binding = "jsonrpc" | "rest" | "grpc";
export type Version = "1.0" | "0.3";

export interface Interface {
  /** As the card has it: perhaps empty, relative, or only true inside the agent's container. */
  url: string;
  /** Absent for a binding that the bridge does not speak. */
  binding?: Binding;
  version: Version;
  tenant?: string;
}

export interface Skill {
  id: string;
  name?: string;
  description?: string;
  examples: string[];
  inputModes: string[];
}

export interface Card {
  name: string;
  description?: string;
  /** In the card's order of preference, and never empty. */
  interfaces: Interface[];
  streams: boolean;
  requiredExtensions: string[];
  inputModes: string[];
  skills: Skill[];
  /** The document as it was served. */
  json: JsonObject;
}

/** Each skill is a tool in every list, so one card could otherwise swamp the tools of all the others. */
const MAX_SKILLS = 10_000;

/** Reads a card of any version from 0.2 to 1.0, or a blend of them. */
export function parseCard(json: unknown): Card {
  if (!isObject(json)) throw notACard("it is not a JSON object");
  const name = stringOf(json.name);
  if (!name) throw notACard("it has no name");
  if (!["skills", "url", "capabilities", "supportedInterfaces"].some((field) => field in json)) {
    throw notACard("it has no skills, URL or capabilities");
  }
  const skills = json.skills ?? [];
  if (!Array.isArray(skills) || !skills.every(isObject))
    throw notACard("its skills are not a list of objects");
  if (skills.length > MAX_SKILLS)
    throw new BridgeError("too_large", `The agent's card lists more than ${MAX_SKILLS} skills.`);

  const capabilities = objectOf(json.capabilities);
  const inputModes = stringsOf(json.defaultInputModes ?? json.default_input_modes);
  return {
    name,
    description: stringOf(json.description),
    interfaces: interfacesOf(json),
    streams: capabilities?.streaming === true || stringsOf(json.capabilities).includes("streaming"),
    requiredExtensions: objectsOf(capabilities?.extensions).flatMap(
      ({ uri, required }) => (required === true && stringOf(uri)) || [],
    ),
    inputModes,
    skills: skills.map((skill, index) => readSkill(skill, index, inputModes)),
    json,
  };
}

function notACard(problem: string): BridgeError {
  return new BridgeError("agent_bad_reply", `This is not an A2A Agent Card: ${problem}.`);
}

function readSkill(skill: JsonObject, index: number, defaultModes: string[]): Skill {
  const inputModes = stringsOf(skill.inputModes ?? skill.input_modes);
  return {
    id: spellingOf(skill.id) ?? stringOf(skill.name) ?? `skill-${index + 1}`,
    name: stringOf(skill.name),
    description: stringOf(skill.description),
    examples: stringsOf(skill.examples),
    inputModes: inputModes.length > 0 ? inputModes : defaultModes,
  };
}

function interfacesOf(card: JsonObject): Interface[] {
  const current = objectsOf(card.supportedInterfaces ?? card.supported_interfaces).map((entry) =>
    readInterface(entry, versionOf(entry.protocolVersion ?? entry.protocol_version ?? card.protocolVersion)),
  );
  if (current.length > 0 && !stringOf(card.url)) return current;
  // What is laid out the old way is served by an old SDK, whatever version the card claims.
  const main = { url: card.url, transport: card.preferredTransport ?? card.preferred_transport };
  const others = objectsOf(card.additionalInterfaces ?? card.additional_interfaces);
  const old = [...objectsOf(card.interfaces), main, ...others].map((entry) => readInterface(entry, "0.3"));
  return [...current, ...old];
}

function versionOf(value: unknown): Version {
  return /^v?0\./.test(spellingOf(value) ?? "") ? "0.3" : "1.0";
}

function readInterface(entry: JsonObject, version: Version): Interface {
  const binding = stringOf(entry.protocolBinding ?? entry.protocol_binding ?? entry.transport ?? entry.type);
  return {
    url: stringOf(entry.url ?? entry.baseUrl)?.trim() ?? "",
    binding: bindingOf(binding ?? "JSONRPC"),
    version,
    tenant: stringOf(entry.tenant),
  };
}

function bindingOf(spelt: string): Binding | undefined {
  const name = spelt.toLowerCase().replace(/[^a-z]/g, "");
  if (name.includes("jsonrpc")) return "jsonrpc";
  if (name === "grpc") return "grpc";
  return /^(rest|https?(json)?)$/.test(name) ? "rest" : undefined;
}
