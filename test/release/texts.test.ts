import { describe, expect, test } from "bun:test";
import { checksums } from "../../scripts/release/checksums.ts";
import { control, debName } from "../../scripts/release/debian.ts";
import { formula } from "../../scripts/release/formula.ts";
import { notices } from "../../scripts/release/notices.ts";
import { releaseCommand } from "../../scripts/release/options.ts";
import { archiveName, PLATFORMS } from "../../scripts/release/platforms.ts";

const BASE = "https://downloads.example/v1";
const hashes = new Map(PLATFORMS.map((at) => [archiveName("1.2.3", at), `hash-of-${at.os}-${at.cpu}`]));

function parsed(...args) {
  const command = releaseCommand()
    .exitOverride()
    .configureOutput({ writeErr() {} });
  return command.parse(args, { from: "user" }).opts();
}
const options = parsed("--base-url", BASE);

describe("options", () => {
  test("the base URL is required", () => {
    expect(() => parsed()).toThrow("--base-url");
  });

  test.each([BASE, `${BASE}/`, `${BASE}//`])("%s ends in one slash", (url) => {
    expect(parsed("--base-url", url).baseUrl).toBe(`${BASE}/`);
  });

  test.each([
    "downloads.example",
    "ftp://downloads.example",
    "https://me:pw@downloads.example",
    `${BASE}?a`,
    `${BASE}#`,
  ])("%s is refused", (url) => expect(() => parsed("--base-url", url)).toThrow("is invalid"));

  test("a maintainer cannot add a field to the control file", () => {
    expect(() => parsed("--base-url", BASE, "--maintainer", "Me\nEssential: yes")).toThrow("one line");
  });
});

describe("the formula", () => {
  test("gives each platform its own archive and hash", () => {
    const lines = formula("1.2.3", hashes, options).match(/^ *(if|elsif|else|url|sha256)\b.*/gm);
    const download = (platform) => [
      `url "${BASE}/a2a-mcp-bridge-1.2.3-${platform}.tar.gz"`,
      `sha256 "hash-of-${platform}"`,
    ];
    const both = (os) => [
      "if Hardware::CPU.arm?",
      ...download(`${os}-arm64`),
      "else",
      ...download(`${os}-x64`),
    ];
    expect(lines.map((line) => line.trim())).toEqual([
      "if OS.mac?",
      ...both("darwin"),
      "elsif OS.linux?",
      ...both("linux"),
    ]);
  });

  test("is not written with a hash missing", () => {
    expect(() => formula("2.0.0", hashes, options)).toThrow("a2a-mcp-bridge-2.0.0-darwin-arm64.tar.gz");
  });

  test("has a homepage only when given one, and keeps it as text", () => {
    expect(formula("1.2.3", hashes, options)).not.toContain("homepage");
    const given = parsed("--base-url", BASE, "--homepage", "https://home.example/#{exit}");
    expect(formula("1.2.3", hashes, given)).toContain('homepage "https://home.example/\\#{exit}"');
  });
});

describe("the Debian package", () => {
  test.each([
    ["x64", "amd64"],
    ["arm64", "arm64"],
  ])("for %s is called %s", (cpu, architecture) => {
    expect(debName("1.2.3", { cpu })).toBe(`a2a-mcp-bridge_1.2.3_${architecture}.deb`);
    expect(control("1.2.3", { cpu }, options, 0)).toContain(`\nArchitecture: ${architecture}\n`);
  });

  test("of a pre-release sorts before the release, and gives its size in KiB", () => {
    const text = control("1.0.0-rc.1", { cpu: "x64" }, options, 2049);
    expect(text).toContain("\nVersion: 1.0.0~rc.1\n");
    expect(text).toContain("\nInstalled-Size: 3\n");
    expect(text).not.toContain("\n\n");
  });
});

test("SHA256SUMS is sorted by name, with two spaces after each hash", () => {
  expect(checksums(new Map(Object.entries({ b: "1", a: "2" })))).toBe("2  a\n1  b\n");
});

test("the notices give Bun, then each version of each package once, with its texts", () => {
  const component = (name, version) => ({
    name,
    version,
    license: "MIT",
    texts: [`Terms of ${name}`, "More"],
  });
  const text = notices(
    [component("b", "1"), component("a", "2"), component("a", "1"), component("b", "1")],
    "9.9.9",
  );
  expect(text.match(/(?<==\n)\w+ [\d.]+/g)).toEqual(["Bun 9.9.9", "a 1", "a 2", "b 1"]);
  expect(text).toEndWith("Terms of b\n\nMore\n");
});
