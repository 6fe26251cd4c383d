/** SHA-256 in hex, by file name. */
export type Hashes = Map<string, string>;

export async function sha256(path: string): Promise<string> {
  return Bun.SHA256.hash(await Bun.file(path).bytes(), "hex");
}

/** The format that `sha256sum --check` and `shasum --check` read. */
export function checksums(hashes: Hashes): string {
  return [...hashes.keys()]
    .sort()
    .map((name) => `${hashes.get(name)}  ${name}\n`)
    .join("");
}
