import { PRODUCT } from "../../src/core/product.ts";
import type { Hashes } from "./checksums.ts";
import type { Options } from "./options.ts";
import { archiveName, type Platform } from "./platforms.ts";

export const SUMMARY = "Use any A2A agent from any MCP client";

/** Ruby would run a `#{...}` inside double quotes. */
const quoted = (text: string) => JSON.stringify(text).replace(/#(?=[{$@])/g, "\\#");

export function formula(version: string, hashes: Hashes, { baseUrl, homepage }: Options): string {
  const download = (platform: Platform) => {
    const name = archiveName(version, platform);
    const hash = hashes.get(name);
    if (!hash) throw new Error(`The formula needs the hash of ${name}.`);
    return `url ${quoted(baseUrl + name)}\n      sha256 "${hash}"`;
  };
  const downloads = (os: Platform["os"]) => `if Hardware::CPU.arm?
      ${download({ os, cpu: "arm64" })}
    else
      ${download({ os, cpu: "x64" })}
    end`;

  return `class A2aMcpBridge < Formula
  desc "${SUMMARY}"${homepage ? `\n  homepage ${quoted(homepage)}` : ""}
  version ${quoted(version)}

  if OS.mac?
    ${downloads("darwin")}
  elsif OS.linux?
    ${downloads("linux")}
  end

  def install
    bin.install "${PRODUCT}"
    # The agent list may come to hold credentials.
    chmod 0600, "agents.yaml"
    pkgetc.install "agents.yaml"
    doc.install Dir["*"]
  end

  def caveats
    <<~EOS
      Before you start the service, list your agents in:
        #{pkgetc}/agents.yaml
      Then print a client's set-up, token included, with:
        ${PRODUCT} connect claude-code
    EOS
  end

  service do
    run [opt_bin/"${PRODUCT}", "serve", "--agents-file", etc/"${PRODUCT}/agents.yaml"]
    keep_alive crashed: true
    log_path var/"log/${PRODUCT}.log"
    error_log_path var/"log/${PRODUCT}.log"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/${PRODUCT} --version")

    # The demo takes a task with a question through the bridge, then serves until it is stopped.
    IO.popen([bin/"${PRODUCT}", "demo", "--port", "0", "--state-dir", testpath].map(&:to_s)) do |demo|
      assert_match "Hello, world!", demo.each_line.find { |line| line.match?(/completed|failed/) }
    ensure
      Process.kill "TERM", demo.pid
      demo.read
    end
  end
end
`;
}
