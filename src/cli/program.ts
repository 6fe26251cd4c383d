import { Command, CommanderError, Option } from "commander";
import { ConfigError } from "../config/error.ts";
import type { Flags } from "../config/load.ts";
import { newSecret } from "../config/secrets.ts";
import { SETTINGS } from "../config/settings.ts";
import { BridgeError } from "../core/errors.ts";
import { PRODUCT, VERSION } from "../core/product.ts";
import { printable } from "../core/text.ts";
import { EXIT, exit } from "./exit.ts";

/** Each command is loaded when it runs, so none pays for another's libraries. */
export async function main(): Promise<never> {
  let code: number = EXIT.ok;
  const program = new Command(PRODUCT)
    .description("Makes any A2A agent usable from any MCP client.")
    .version(VERSION)
    .exitOverride();

  withSettings(program.command("serve"))
    .description("serve agents over Streamable HTTP")
    .argument("[agent...]", "URL, id=URL, or the id of a configured agent")
    .action(async (agents: string[], flags: Flags) => {
      code = await (await import("./serve.ts")).serve(agents, flags);
    });
  withSettings(program.command("stdio"))
    .description("serve agents over stdio, for a client that launches its servers")
    .argument("[agent...]", "URL, id=URL, or the id of a configured agent")
    .action(async (agents: string[], flags: Flags) => {
      code = await (await import("./stdio.ts")).stdio(agents, flags);
    });
  withSettings(program.command("demo"))
    .description("serve the built-in sample agent, after showing one task through it")
    .action(async (flags: Flags) => {
      code = await (await import("./demo.ts")).demo(flags);
    });
  program
    .command("keygen")
    .description("print a new seal key")
    .action(() => console.log(newSecret()));

  try {
    await program.parseAsync();
  } catch (error) {
    code = reported(error);
  }
  return exit(code);
}

function withSettings(command: Command): Command {
  for (const { flag, about, fallback, secret } of SETTINGS) {
    if (!secret)
      command.addOption(new Option(`${flag} <value>`, fallback ? `${about} (default: ${fallback})` : about));
  }
  return command;
}

function reported(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (!(error instanceof ConfigError || error instanceof BridgeError)) throw error;
  process.stderr.write(`${printable(error instanceof BridgeError ? error.forCaller : error.message)}\n`);
  return error instanceof ConfigError ? EXIT.config : EXIT.failure;
}
