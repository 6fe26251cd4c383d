import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Balancer } from "./fleet.ts";
import { lastingPort } from "./ports.ts";
import { Service } from "./service.ts";

/** Debian installs it outside an ordinary user's PATH. */
export function findNginx(): string | null {
  return Bun.which("nginx", { PATH: `${process.env.PATH}:/usr/sbin` });
}

/** A private nginx with its prefix in `dir`, running nginx.conf as it is. */
export function nginxBalancer(program: string, dir: string): Balancer {
  return async (ports) => {
    const address = `127.0.0.1:${lastingPort()}`;
    const config = join(dir, "nginx.conf");
    copyFileSync(join(import.meta.dir, "nginx.conf"), config);
    writeFileSync(join(dir, "listen.conf"), `listen ${address};\n`);
    writeFileSync(
      join(dir, "pool.conf"),
      ports.map((port) => `server 127.0.0.1:${port} max_fails=0;\n`).join(""),
    );
    // SIGKILL would leave the worker behind.
    const nginx = new Service("nginx", [program, "-p", dir, "-c", config, "-e", "stderr"], {}, "SIGTERM");
    await nginx.answersAt(`http://${address}/healthz`);
    return { url: `http://${address}`, stop: () => nginx.end("SIGTERM") };
  };
}
