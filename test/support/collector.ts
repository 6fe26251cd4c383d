import { startServer } from "./agents.ts";

export const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]));

/** An OTLP collector that answers with `status`. `resource` and `spans` read JSON exports. */
export function startCollector(status = 200) {
  const exports = [];
  const { url } = startServer(async (request) => {
    const { url, headers } = request;
    exports.push({ path: new URL(url).pathname, headers, body: Buffer.from(await request.arrayBuffer()) });
    return new Response(null, { status });
  });
  const batches = () => exports.map(({ body }) => JSON.parse(body).resourceSpans[0]);
  return {
    url,
    exports,
    resource: () => attributesOf(batches()[0].resource),
    spans: () => batches().flatMap(({ scopeSpans }) => scopeSpans[0].spans),
  };
}
