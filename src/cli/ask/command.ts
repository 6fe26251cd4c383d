import type { Call, Turn } from "../../bridge/call.ts";
import type { Services } from "../../bridge/services.ts";
import { ConfigError } from "../../config/error.ts";
import { configure, type Flags } from "../../config/load.ts";
import { SHARED_CALLER } from "../../core/caller.ts";
import { BridgeError } from "../../core/errors.ts";
import { stringOf } from "../../core/json.ts";
import { PRODUCT } from "../../core/product.ts";
import { settlesWithin } from "../../core/time.ts";
import type { Piece } from "../../translate/pieces.ts";
import { assemble, loggingAt } from "../assemble.ts";
import { EXIT } from "../exit.ts";
import { flagWords, SETTINGS_OF } from "../settings-of.ts";
import { shellLine } from "../shell.ts";
import type { Terminal } from "../terminal.ts";
import { converse } from "./dialogue.ts";
import { leftRunning, type Parting, partingAfter, partingAfterCancel, partingOf } from "./parting.ts";
import { firstTurn, requestOf } from "./request.ts";
import { prepareFolder } from "./save.ts";
import { Screen } from "./screen.ts";

/** After Ctrl-C, how long an agent that has just been sent a message has to name its task. */
const HANDLE_WAIT_MS = 2000;

export async function ask(name: string, words: string[], flags: Flags, terminal: Terminal): Promise<number> {
  const env = loggingAt("silent", terminal.env);
  const configuration = await configure([name], flags, env);
  if (configuration.agents.some(({ oauth }) => oauth?.grant === "token_exchange")) {
    throw new ConfigError(`Agent "${name}" uses token_exchange, and ask has no caller's token to exchange.`);
  }
  const request = await requestOf(words, flags, terminal);
  const folder = stringOf(flags.save);
  if (folder) prepareFolder(folder);

  const services = await assemble(configuration, env, terminal.stderr);
  const screen = new Screen(terminal, folder);
  const hangUp = new AbortController();
  const { signal } = hangUp;
  const call: Call = { caller: SHARED_CALLER, trace: {}, signal, onProgress: screen.progress.show };
  const interrupted = terminal.interrupted();

  const talk = async (): Promise<Parting> => {
    const agent = services.directory.find(call.caller, undefined);
    screen.progress.show(`Asking ${agent.id}`);
    const first = await firstTurn(services, call, agent, request);
    if (request.cancel) return partingAfterCancel(first);
    return conclude(services, call, screen, await converse(services, call, screen, first), folder);
  };
  const talking = talk().catch((error: unknown) => {
    if (signal.aborted) return leftRunning(call.ticket?.handle);
    if (error instanceof BridgeError) return partingAfter(error, call.ticket?.handle);
    throw error;
  });
  const leaving = interrupted.then(async () => {
    hangUp.abort();
    await settlesWithin(HANDLE_WAIT_MS, talking);
    return leftRunning(call.ticket?.handle);
  });

  try {
    const { ok, state, next } = await Promise.race([talking, leaving]);
    if (state) screen.note([ok ? "dim" : "yellow", state]);
    const again = [PRODUCT, "ask", name, ...flagWords(flags, SETTINGS_OF.ask)];
    for (const [label, args] of next) screen.note(["dim", `${label}:\n  ${shellLine([...again, ...args])}`]);
    return ok ? EXIT.ok : EXIT.failure;
  } finally {
    screen.progress.clear();
    services.directory.close();
  }
}

/** Hands over what the last turn said. A pause has been shown already, as its question. */
function conclude({ tickets }: Services, call: Call, screen: Screen, turn: Turn, folder?: string): Parting {
  const { said, phase, ticket } = turn;
  const parting = partingOf(turn, tickets.sealConversation(call, turn));
  const remarks = phase.kind === "paused" ? [] : said.status;
  // Beside an answer, or after a failure, the agent's last words are about the work and not part of it.
  const aside = said.answer.length > 0 || !parting.ok ? remarks.filter((piece) => "text" in piece) : [];
  const noted = new Set<Piece>(aside);
  const answer = [...said.answer, ...remarks.filter((piece) => !noted.has(piece))];
  const missed = screen.deliver(answer);
  for (const { text } of aside) screen.note(text);

  if (said.partial)
    screen.note(["yellow", "This answer is partial: the agent did not give back its beginning."]);
  if (parting.ok && answer.length === 0) parting.state = "The agent finished with no output.";
  if (missed.length > 0 && ticket)
    parting.next.unshift(["Save its files", ["--task", ticket.handle, "--save", "FOLDER"]]);
  if (missed.length > 0 && !ticket) parting.state ??= "To keep files, ask with --save FOLDER.";
  return { ...parting, ok: parting.ok && !(folder && missed.length > 0) };
}
