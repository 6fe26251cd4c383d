import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { printable } from "../../src/cli/printable.ts";
import { startAgent } from "../support/agents.ts";
import { cli } from "../support/cli.ts";

test.each([
  ["a badly decoded quotation mark", "â€œhiâ€\x9d, and the rest\nof it", "â€œhiâ€, and the rest\nof it\n"],
  ["a control string that never ends", "before \x1b] after\nmore\x07", "before ] after\nmore\n"],
  ["colours and a link", "\x1b[1;31mred\x1b[m \x1b]8;;http://x\x1b\\link\x1b]8;;\x07", "red link\n"],
  ["other line breaks", "do not\rdelete\fthis", "do not\ndelete\nthis\n"],
  ["CRLF", "a,b\r\n1,2\r\n", "a,b\r\n1,2\r\n"],
])("ask loses no word of an answer with %s", async (_, answer, shown) => {
  const agent = startAgent((stage) => stage.complete(answer));
  expect((await cli(["ask", agent.url, "go"])).stdout).toBe(shown);
});

test("no mix of controls steers a terminal, or hides the next line", () => {
  const noise = fc.string({ unit: fc.constantFrom(..."\x1b\x07\x90\x9b\x9c\x9d\r\n\b\u202e[]\\P0;m ") });
  void fc.assert(
    fc.property(noise, (text) => {
      const shown = printable(`${text}\nkept\n${text}`);
      expect(shown).toContain("\nkept\n");
      expect(shown).not.toMatch(/[^\P{Cc}\r\n]|\r(?!\n)|\u202e/u);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
