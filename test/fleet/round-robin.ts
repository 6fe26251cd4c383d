import { startServer } from "../support/agents.ts";

/** Stands in for nginx: each request goes to the next port, and moves on only if the connection is refused. */
export function roundRobin(ports) {
  let next = 0;
  return startServer(async (request) => {
    const { method, headers, signal } = request;
    const body = await request.text();
    for (const _ of ports) {
      const url = `http://127.0.0.1:${ports[next++ % ports.length]}${new URL(request.url).pathname}`;
      try {
        const response = await fetch(url, {
          method,
          headers,
          signal,
          body: body || undefined,
          keepalive: false,
        });
        return new Response(untilBroken(response.body), response);
      } catch (error) {
        if (!/refused/i.test(error.code)) break;
      }
    }
    return new Response(null, { status: 502 });
  });
}

async function* untilBroken(body) {
  try {
    yield* body;
  } catch {
    // The client sees a stream that ends with no result.
  }
}
