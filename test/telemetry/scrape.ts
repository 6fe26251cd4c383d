import { TOKEN } from "../support/bridge.ts";

export function requestMetrics({ url }, token = TOKEN) {
  return fetch(new URL("/metrics", url), { headers: { Authorization: `Bearer ${token}` } });
}

/** Each series as it is written, such as `name{label="value"}`, with its value. */
export async function scrape(bridge) {
  const text = await (await requestMetrics(bridge)).text();
  const samples = text.matchAll(/^(bridge_.+) (\S+)$/gm);
  return Object.fromEntries(
    samples.map(([, series, value]) => [series, Number(value.replace("Inf", "Infinity"))]),
  );
}
