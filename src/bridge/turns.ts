import type { Agent, Errand } from "../a2a/agent.ts";
import type { Message, Task } from "../a2a/model.ts";
import { BridgeError } from "../core/errors.ts";
import { NOTHING_SAID, type Said, saidIn, saidInMessages } from "../translate/answer.ts";
import { lastUpdateOf } from "../translate/pause.ts";
import type { Phase } from "../translate/phase.ts";
import { lineOf } from "../translate/progress.ts";
import type { Call, Turn } from "./call.ts";

const WHOLE_HISTORY = 1_000_000;

/** What has been seen of a turn. */
export interface Sighting {
  task?: Task;
  read?: Task;
  messages?: Message[];
}

export async function turnOf(agent: Agent, call: Call, phase: Phase, seen: Sighting): Promise<Turn> {
  const { task, read, messages = [] } = seen;
  const { ticket } = call;
  if (!task || phase.kind === "message") {
    const contextId = messages.findLast((message) => message.contextId)?.contextId ?? task?.contextId;
    const { answer } = saidInMessages(messages);
    // Work that came in the same stream is part of the reply.
    const artifacts = task && !read ? saidIn({ ...task, history: [] }).answer : [];
    return { agent, phase, ticket, contextId, said: { ...NOTHING_SAID, answer: [...artifacts, ...answer] } };
  }
  const turn = { agent, phase, ticket, read, contextId: task.contextId, updatedAt: lastUpdateOf(task) };
  if (phase.kind === "working") {
    const activity = phase.answered ? undefined : lineOf(task.status.message);
    return {
      ...turn,
      state: phase.answered ? "TASK_STATE_WORKING" : task.status.label,
      activity,
      said: NOTHING_SAID,
    };
  }
  const said = phase.kind === "lost" ? saidIn(task) : await wholeSaid(agent, call, task);
  return { ...turn, state: task.status.label, said };
}

/** What a task says, reading further back if its answer is in a history that stops short. */
export async function wholeSaid(agent: Agent, errand: Errand, task: Task): Promise<Said> {
  const said = saidIn(task);
  if (!said.partial) return said;
  try {
    const { history } = await agent.get(task.id, errand, WHOLE_HISTORY);
    if (history.length <= task.history.length && !history.some(({ role }) => role === "user")) return said;
    return saidIn({ ...task, history, historyCut: false });
  } catch (error) {
    if (error instanceof BridgeError) return said;
    throw error;
  }
}
