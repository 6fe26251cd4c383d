import { Command, CommanderError, Option } from "commander";
import { ConfigError } from "../config/error.ts";
import type { Flags } from "../config/load.ts";
import { newSecret } from "../config/secrets.ts";
import { codeOf } from "../core/errors.ts";
import { PRODUCT, VERSION } from "../core/product.ts";
import { EXIT, exit, UsageError } from "./exit.ts";
import { document } from "./help.ts";
import { SETTINGS_OF } from "./settings-of.ts";
import { firstSignal } from "./signals.ts";
import { hasColour, printer, type Terminal } from "./terminal.ts";

const AGENT = "URL, id=URL, or the id of an agent in the agent list";
const AGENTS = `${AGENT}; with none, the whole list`;

export async function main(): Promise<never> {
  // Standard input is opened when it is first touched, and most commands never need it.
  const terminal: Terminal = {
    env: process.env,
    get stdin() {
      return process.stdin;
    },
    stdout: process.stdout,
    stderr: process.stderr,
    interrupted: firstSignal,
  };
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  return exit(await run(process.argv.slice(2), terminal));
}

/** Runs one command line, and gives its exit code. */
export async function run(args: string[], terminal: Terminal): Promise<number> {
  let code: number = EXIT.ok;
  try {
    await programFor(terminal, (result) => {
      code = result;
    }).parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    if (!(error instanceof ConfigError || error instanceof UsageError)) throw error;
    printer(terminal.stderr, terminal.env)(["red", "error: "], error.message);
    return error instanceof ConfigError ? EXIT.config : EXIT.usage;
  }
}

/** Each command is loaded when it runs, so none pays for another's libraries. */
function programFor(terminal: Terminal, done: (code: number) => void): Command {
  const { env, stdout, stderr } = terminal;
  const program = new Command(PRODUCT)
    .description("Makes any A2A agent usable from any MCP client.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      getOutHasColors: () => hasColour(stdout, env),
      getErrHasColors: () => hasColour(stderr, env),
      // The value of a mistyped flag may be a secret.
      outputError: (text) =>
        printer(stderr, env)(text.replace(/(unknown option '[^=]*)=.*'/, "$1'").trimEnd()),
    });
  const command = (name: keyof typeof SETTINGS_OF, about: string, examples: string[]) => {
    const added = program.command(name).description(about).helpOption("-h, --help", "show this help");
    added.showHelpAfterError(`See: ${PRODUCT} ${name} --help`);
    return document(added, SETTINGS_OF[name], examples);
  };

  command("serve", "serve agents over Streamable HTTP", [
    "serve https://agent.example",
    "serve docs=https://docs.example ops=http://localhost:9000",
    "serve --agents-file agents.yaml --port 9100",
  ])
    .argument("[agent...]", AGENTS)
    .action(async (agents: string[], flags: Flags) =>
      done(await (await import("./serve.ts")).serve(agents, flags, terminal)),
    );

  command("stdio", "serve agents to the client that launched it", [
    "stdio https://agent.example",
    "stdio --agents-file /path/to/agents.yaml",
  ])
    .argument("[agent...]", AGENTS)
    .action(async (agents: string[], flags: Flags) =>
      done(await (await import("./stdio.ts")).stdio(agents, flags, terminal)),
    );

  command("demo", "show one task, then serve the sample agent", ["demo", "demo --port 9100"]).action(
    async (flags: Flags) => done(await (await import("./demo.ts")).demo(flags, terminal)),
  );

  command("check", "say how each agent is reached, or what is wrong and the fix", [
    "check https://agent.example",
    "check --agents-file agents.yaml --json",
  ])
    .argument("[agent...]", AGENTS)
    .option("--json", "print the report as JSON")
    .action(async (agents: string[], flags: Flags) =>
      done(await (await import("./check/command.ts")).check(agents, flags, terminal)),
    );

  command("ask", "talk to an agent from the terminal", [
    'ask https://agent.example "What can you do?"',
    'ask https://agent.example "Draw a chart" --save out',
    "ask https://agent.example < question.txt",
    'ask https://agent.example --task HANDLE "Yes, go ahead"',
  ])
    .argument("<agent>", AGENT)
    .argument("[message...]", "what to say; - reads it from standard input")
    .option("--skill <id>", "the skill to ask for")
    .option("--data <json>", "a JSON object to send as a data part")
    .option("--save <folder>", "also write the answer and its files there; nothing is overwritten")
    .option("--context <handle>", "start new work in that conversation")
    .addOption(
      new Option("--task <handle>", "answer that task or, with no message, follow it").conflicts([
        "context",
        "skill",
      ]),
    )
    .addOption(new Option("--cancel", "with --task: ask the agent to stop").conflicts(["data", "save"]))
    .action(async (agent: string, words: string[], flags: Flags) =>
      done(await (await import("./ask/command.ts")).ask(agent, words, flags, terminal)),
    );

  command("connect", "print a client's set-up: stdio with agents, else HTTP", [
    "connect claude-code",
    "connect claude-desktop https://agent.example",
    "connect codex --agents-file agents.yaml",
    `connect cursor --state-dir /var/lib/${PRODUCT}`,
  ])
    .argument("<client>", "claude-code, claude-desktop, cursor, vscode, codex or gemini")
    .argument("[agent...]", AGENT)
    .option("--stdio", "have the client launch the bridge, with the agent list that the environment names")
    .action(async (client: string, agents: string[], flags: Flags) =>
      done(await (await import("./connect/command.ts")).connect(client, agents, flags, terminal)),
    );

  command("keygen", "print a new seal key", ["keygen"]).action(() => void stdout.write(`${newSecret()}\n`));

  command("inspect", "say what a handle points at, or why it does not open", [
    "inspect HANDLE",
    "inspect HANDLE --subject alice --oauth-issuer https://idp.example",
  ])
    .argument("<handle>", "a taskId, contextId, requestState or artifact link")
    .option("--subject <subject>", "under oauth: the caller that the handle was given to")
    .option("--json", "print the result as JSON")
    .action(async (handle: string, flags: Flags) =>
      done((await import("./inspect.ts")).inspect(handle, flags, terminal)),
    );

  return document(
    program.showHelpAfterError(`See: ${PRODUCT} --help`),
    [],
    [
      "demo",
      "check https://agent.example",
      'ask https://agent.example "What can you do?"',
      "connect claude-code https://agent.example",
    ],
  );
}
