import { type Readable, Transform, type Writable } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Services } from "../bridge/services.ts";
import { SHARED_CALLER } from "../core/caller.ts";
import { nestsTooDeep, parseJson } from "../core/json.ts";
import { MAX_REQUEST_BYTES, MAX_STDIO_BYTES } from "../core/limits.ts";
import { oversized, TOO_DEEP, TOO_LONG } from "./refusals.ts";
import { createServer } from "./server.ts";

const NEWLINE = 0x0a;

/** Serves one client over its pipes. Resolves when the client closes its end. */
export function serveOverStdio(services: Services, input: Readable, output: Writable): Promise<void> {
  const peer = { caller: SHARED_CALLER, waitMs: services.settings.waitMs, maxResultBytes: MAX_STDIO_BYTES };
  const lines = input.pipe(
    withinLimits((problem, id) => void transport.send(oversized(problem, id)).catch(() => {})),
  );
  const transport = new StdioServerTransport(lines, output, { maxBufferSize: 2 * MAX_REQUEST_BYTES });

  serveStdio(
    ({ era }) => {
      const server = createServer(services, peer, era);
      server.onclose = services.directory.onCardChange(() => {
        // An older client must hear nothing before it has introduced itself.
        if (era === "modern" || server.getClientCapabilities()) server.sendToolListChanged().catch(() => {});
      });
      return server;
    },
    { transport },
  );
  return new Promise((resolve) => {
    lines.once("end", resolve);
    output.once("error", () => resolve());
  });
}

/** Drops a line that is past a limit. The SDK's own guard would close the connection on it. */
function withinLimits(refuse: (problem: string, id: string | number | undefined) => void): Transform {
  let held: Buffer[] = [];
  let size = 0;
  return new Transform({
    transform(chunk: Buffer, _, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        size += end - start;
        // Of a line that is too long, only the two ends are kept, since its id is at one of them.
        if (size > MAX_REQUEST_BYTES + 1) held = [...held.slice(0, 1), ...held.slice(1).slice(-1)];
        held.push(chunk.subarray(start, end));
        start = end;
        if (chunk[end - 1] !== NEWLINE) break;

        const line = Buffer.concat(held);
        const text = line.toString("latin1");
        const problem = size > MAX_REQUEST_BYTES + 1 ? TOO_LONG : nestsTooDeep(text) && TOO_DEEP;
        if (problem) refuse(problem, idIn(text));
        else this.push(line);
        held = [];
        size = 0;
      }
      done();
    },
  });
}

/** The id of a request that cannot be parsed, if it stands before `params` or last. */
function idIn(line: string): string | number | undefined {
  const match =
    /^\s*\{[^{[]*?"id"\s*:\s*(\d+|"[^"]*")/.exec(line.slice(0, 300)) ??
    /"id"\s*:\s*(\d+|"[^"]*")[^{}[\]]*\}\s*$/.exec(line.slice(-300));
  const id = parseJson(match?.[1] ?? "");
  return typeof id === "string" || typeof id === "number" ? id : undefined;
}
