import { shellLine } from "../shell.ts";
import { jsonText } from "../terminal.ts";

/** How a client gets to the bridge. */
export type Server =
  | { type: "http"; url: string; headers?: Record<string, string> }
  | { type: "stdio"; command: string; args: string[]; env?: Record<string, string> };

export interface Client {
  /** What to do with the set-up. */
  instruction: string;
  /** How long a call may wait for this client, where 0 is no limit. */
  waitMs: number;
  /** When the client gives up on a call, if its set-up has no say in that. */
  cutsAtMs?: number;
  stdioOnly?: boolean;
  /** What the client would take for one of its own variables, in a value. */
  expands?: RegExp;
  /** `timeoutMs` is how long the client should give a call. */
  render(name: string, server: Server, timeoutMs: number): string;
}

/** Under the minute after which the TypeScript SDK's client, and so most others, give up. */
const UNDER_A_MINUTE = 50_000;
/** Under the five minutes after which Codex gives up and Gemini CLI drops a quiet stream. */
const UNDER_FIVE_MINUTES = 280_000;

export const CLIENTS = {
  "claude-code": {
    instruction: "Run this command:",
    // It moves a long call to the background by itself.
    waitMs: 0,
    expands: /\$\{/,
    render(name, server) {
      // --header and --env take every word up to the next option, so the name has to come before them.
      const add = ["claude", "mcp", "add", "--transport", server.type, name];
      if (server.type === "http") {
        const headers = Object.entries(server.headers ?? {}).flatMap((header) => [
          "--header",
          header.join(": "),
        ]);
        return shellLine([...add, server.url, ...headers]);
      }
      const env = Object.entries(server.env ?? {}).flatMap((variable) => ["--env", variable.join("=")]);
      return shellLine([...add, ...env, "--", server.command, ...server.args]);
    },
  },
  "claude-desktop": {
    instruction:
      "Add this to claude_desktop_config.json (Settings, Developer, Edit Config), then restart the app:",
    waitMs: UNDER_A_MINUTE,
    cutsAtMs: 60_000,
    stdioOnly: true,
    render: (name, { type: _, ...server }) => jsonText({ mcpServers: { [name]: server } }),
  },
  cursor: {
    instruction: "Add this to ~/.cursor/mcp.json, or to a project's .cursor/mcp.json:",
    waitMs: UNDER_A_MINUTE,
    expands: /\$\{/,
    render: (name, { type: _, ...server }) => jsonText({ mcpServers: { [name]: server } }),
  },
  vscode: {
    instruction:
      "Add this to your mcp.json (MCP: Open User Configuration), or to a project's .vscode/mcp.json:",
    waitMs: UNDER_A_MINUTE,
    expands: /\$\{/,
    render: (name, server) => jsonText({ servers: { [name]: server } }),
  },
  codex: {
    instruction: "Add this to ~/.codex/config.toml:",
    waitMs: UNDER_FIVE_MINUTES,
    render(name, server, timeoutMs) {
      const fields =
        server.type === "http"
          ? { url: server.url, http_headers: server.headers }
          : { command: server.command, args: server.args, env: server.env };
      const lines = tomlPairs({ ...fields, tool_timeout_sec: Math.ceil(timeoutMs / 1000) });
      return [`[mcp_servers.${name}]`, ...lines].join("\n");
    },
  },
  gemini: {
    instruction: "Add this to ~/.gemini/settings.json:",
    waitMs: UNDER_FIVE_MINUTES,
    expands: /\$[\w{]/,
    render(name, server, timeout) {
      const fields =
        server.type === "http"
          ? { httpUrl: server.url, headers: server.headers }
          : { command: server.command, args: server.args, env: server.env };
      return jsonText({ mcpServers: { [name]: { ...fields, timeout } } });
    },
  },
} satisfies Record<string, Client>;

type TomlValue = string | number | string[] | Record<string, string>;

function tomlPairs(table: Record<string, TomlValue | undefined>): string[] {
  return Object.entries(table).flatMap(([key, value]) =>
    value === undefined ? [] : `${key} = ${toml(value)}`,
  );
}

/** A JSON string, with its controls escaped, is also a TOML basic string. */
function toml(value: TomlValue): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  return typeof value === "object" ? `{ ${tomlPairs(value).join(", ")} }` : jsonText(value);
}
