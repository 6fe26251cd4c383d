import { expect, spyOn, test } from "bun:test";
import { guardedFetch } from "../../src/a2a/fetch.ts";
import { afterTest } from "../support/cleanup.ts";

/** A card request to an https URL that redirects once. `fetch` is replaced, so nothing is contacted. */
function redirectedTo(location) {
  const fake = spyOn(globalThis, "fetch").mockImplementation(async () =>
    fake.mock.calls.length === 1 ? Response.redirect(location, 307) : new Response(),
  );
  afterTest(() => fake.mockRestore());
  const request = { method: "GET", headers: {}, publicHeaders: {}, signal: new AbortController().signal };
  return { calls: fake.mock.calls, reply: guardedFetch(new URL("https://agent.example/a2a"), request) };
}

test("a server behind a TLS proxy that redirects to itself over http is followed over https", async () => {
  const { calls, reply } = redirectedTo("http://agent.example/a2a/");
  await reply;
  expect(calls.map(([url]) => url.href)).toEqual(["https://agent.example/a2a", "https://agent.example/a2a/"]);
});

test.each(["http://other.example/card", "http://agent.example:8080/card", "file:///card.json"])(
  "even a card's redirect to %s is refused, since it leaves TLS",
  async (location) => {
    const { calls, reply } = redirectedTo(location);
    await expect(reply).rejects.toThrow("another origin");
    expect(calls).toHaveLength(1);
  },
);

test("the runtime's own timeout is off, since it would cut a quiet stream", async () => {
  const { calls, reply } = redirectedTo("/card");
  await reply;
  expect(calls).toMatchObject(Array(2).fill([expect.any(URL), { timeout: false }]));
});
