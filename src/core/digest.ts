/** 128 bits of SHA-256, in hex. Each field is length-prefixed, so no two lists share a digest. */
export function digest(...fields: (string | Uint8Array)[]): string {
  const hasher = new Bun.CryptoHasher("sha256");
  for (const field of fields) hasher.update(`${field.length}:`).update(field);
  return hasher.digest("hex").slice(0, 32);
}
