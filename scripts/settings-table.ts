import { join } from "node:path";
import { SETTINGS } from "../src/config/settings.ts";

export const PAGE = join(import.meta.dir, "../docs/configuration.md");

/** The page, with its table of settings as the code has it now. */
export function withSettingsTable(page: string): string {
  const rows = SETTINGS.map(({ variable, flag, secret, fallback = "", about }) => {
    return `| \`${variable}\` | ${secret ? "secret" : `\`${flag}\``} | ${fallback} | ${about} |\n`;
  });
  const table = `| Variable | Flag | Default | Meaning |\n|---|---|---|---|\n${rows.join("")}`;
  return page.replace(/(?<=<!-- Written by .* -->\n)(\|.*\n)*/, () => table);
}

if (import.meta.main) await Bun.write(PAGE, withSettingsTable(await Bun.file(PAGE).text()));
