import { basename, dirname, join } from "node:path";
import { $ } from "bun";
import { PRODUCT } from "../../src/core/product.ts";
import { type Contents, place, placeManual } from "./files.ts";

/** Fills `folder`, and packs it as `outfile`. */
export async function writeArchive(outfile: string, folder: string, contents: Contents): Promise<void> {
  place(contents.binary, join(folder, PRODUCT), 0o755);
  place(join(import.meta.dir, "etc/agents.yaml"), join(folder, "agents.yaml"));
  await Bun.write(join(folder, "THIRD-PARTY-NOTICES.txt"), contents.notices);
  placeManual(folder);
  const reproducible = [
    "--sort=name",
    `--mtime=@${contents.time}`,
    "--owner=0",
    "--group=0",
    "--numeric-owner",
  ];
  await $`tar --create --file ${outfile} --use-compress-program ${"gzip -n"} ${reproducible} ${basename(folder)}`.cwd(
    dirname(folder),
  );
}
