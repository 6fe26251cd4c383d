import { PRODUCT } from "../../src/core/product.ts";

export interface Platform {
  os: "linux" | "darwin";
  cpu: "x64" | "arm64";
}

export const PLATFORMS: Platform[] = [
  { os: "darwin", cpu: "arm64" },
  { os: "darwin", cpu: "x64" },
  { os: "linux", cpu: "arm64" },
  { os: "linux", cpu: "x64" },
];

/** The one folder in a platform's archive. */
export function folderName(version: string, { os, cpu }: Platform): string {
  return `${PRODUCT}-${version}-${os}-${cpu}`;
}

export function archiveName(version: string, platform: Platform): string {
  return `${folderName(version, platform)}.tar.gz`;
}
