import { PRODUCT } from "../../src/core/product.ts";

export interface Component {
  name: string;
  version: string;
  license: string;
  /** Its licence and notice files, whole. */
  texts: string[];
}

const RULE = "=".repeat(78);

export function notices(components: Component[], bunVersion: string): string {
  const byTitle = new Map(
    components.map(({ name, version, license, texts }) => [`${name} ${version} (${license})`, texts]),
  );
  const sections = [...byTitle.keys()].sort().map((title) => section(title, byTitle.get(title) ?? []));
  const opening = `The ${PRODUCT} binary contains the Bun runtime and the ${byTitle.size} packages below.\n`;
  return [opening, runtime(bunVersion), ...sections].join("\n");
}

function section(title: string, texts: string[]): string {
  return `${RULE}\n${title}\n${RULE}\n\n${texts.map((text) => text.trim()).join("\n\n")}\n`;
}

/** Bun's npm packages carry no licence file to reproduce. */
function runtime(version: string): string {
  return section(`Bun ${version} (MIT, with parts under the LGPL and other licences)`, [
    `Bun is under the MIT licence. It statically links JavaScriptCore and other
parts of WebKit (LGPL 2), TinyCC (LGPL 2.1), and libraries under permissive
licences, among them BoringSSL, ICU, mimalloc, zlib-ng, zstd and Brotli.

Bun's list of all of these, with their licences and how to relink it:
  https://github.com/oven-sh/bun/blob/bun-v${version}/LICENSE.md
The source of Bun, and of its WebKit:
  https://github.com/oven-sh/bun/tree/bun-v${version}
  https://github.com/oven-sh/WebKit

To use a changed runtime, run scripts/build.ts from the ${PRODUCT}
source with your own build of Bun.`,
  ]);
}
