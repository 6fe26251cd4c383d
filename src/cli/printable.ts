const [ESC, BEL] = ["\x1b", "\x07"];
/**
 * ECMA-48's control sequences (5.4) and control strings (5.6). Only a string that ends on its own line counts:
 * `Bun.stripANSI` takes one stray opener, such as the U+009D of a badly decoded quotation mark, to run to the end.
 */
const SEQUENCE = new RegExp(
  `(${ESC}\\[|\x9b)[0-?]*[ -/]*[@-~]|${ESC}[\\]PX^_][^${BEL}${ESC}\n]*(${BEL}|${ESC}\\\\)`,
  "g",
);

/** Text that cannot steer a terminal, with none of its words lost or run together. Tabs and line ends stay. */
export function printable(text: string): string {
  return text
    .replace(SEQUENCE, "")
    .replace(/\r(?!\n)|[\v\f]/g, "\n")
    .replace(/[^\P{Cc}\r\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}
