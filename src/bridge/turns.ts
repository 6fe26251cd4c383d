import type { Agent, Errand } from "../a2a/agent.ts";
import { type Message, statusOf, type Task } from "../a2a/model.ts";
import { BridgeError } from "../core/errors.ts";
import { withDeadline } from "../core/time.ts";
import { NOTHING_SAID, type Said, saidIn, saidInMessages } from "../translate/answer.ts";
import { lastUpdateOf } from "../translate/pause.ts";
import type { Phase } from "../translate/phase.ts";
import { lineOf } from "../translate/progress.ts";
import type { Call, Turn } from "./call.ts";

const WHOLE_HISTORY = 1_000_000;
/** A turn that has ended is held up for at most this long by each read that would only improve it. */
const SECOND_LOOK_MS = 4000;

/** What has been seen of a turn. */
interface Sighting {
  task?: Task;
  read?: Task;
  messages?: Message[];
  orphanedFailure?: boolean;
  isNew?: boolean;
}

export async function turnOf(agent: Agent, call: Call, phase: Phase, seen: Sighting): Promise<Turn> {
  const { task, read, messages = [], orphanedFailure: unrecorded } = seen;
  const { ticket } = call;
  if (!task || phase.kind === "message") {
    const contextId = messages.findLast((message) => message.contextId)?.contextId ?? task?.contextId;
    const work = task && seen.isNew ? saidIn({ ...task, history: [] }).answer : [];
    const answer = [...work, ...saidInMessages(messages).answer];
    return { agent, phase, ticket, contextId, said: { ...NOTHING_SAID, answer } };
  }
  const turn = { agent, phase, ticket, read, contextId: task.contextId, updatedAt: lastUpdateOf(task) };
  if (phase.kind !== "working") {
    const said = phase.kind === "lost" ? saidIn(task) : await wholeSaid(agent, call, task);
    return { ...turn, state: task.status.label, said, unrecorded };
  }
  if (phase.answered) return { ...turn, state: statusOf("WORKING").label, said: NOTHING_SAID };
  return { ...turn, state: task.status.label, activity: lineOf(task.status.message), said: NOTHING_SAID };
}

/** What a task says, reading further back if its answer is in a history that stops short. */
export async function wholeSaid(agent: Agent, errand: Errand, task: Task): Promise<Said> {
  const said = saidIn(task);
  if (!said.partial) return said;
  const { history = [] } = (await secondLook(agent, errand, task.id, WHOLE_HISTORY)) ?? {};
  const reachesBack = history.length > task.history.length || history.some(({ role }) => role === "user");
  return reachesBack ? saidIn({ ...task, history, historyCut: false }) : said;
}

/** A read that the turn can do without. Gives nothing if the agent fails or is slow. */
export async function secondLook(
  agent: Agent,
  errand: Errand,
  taskId: string,
  historyLength?: number,
): Promise<Task | undefined> {
  const { caller, trace } = errand;
  const timedOut = () => new BridgeError("agent_timeout", "The agent was slow to give the task again.");
  try {
    return await withDeadline(SECOND_LOOK_MS, timedOut, errand.signal, (signal) =>
      agent.get(taskId, { caller, trace, signal }, historyLength),
    );
  } catch (error) {
    if (error instanceof BridgeError) return undefined;
    throw error;
  }
}
