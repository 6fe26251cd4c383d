import type { Agent } from "../a2a/agent.ts";
import type { Message, Part, Task } from "../a2a/model.ts";
import { isRefusal } from "../a2a/refusal.ts";
import { BridgeError, hasReason } from "../core/errors.ts";
import { sleep } from "../core/time.ts";
import { answerMessage, type Pause } from "../translate/pause.ts";
import { hasEnded, type Phase, pauseIn, phaseOf } from "../translate/phase.ts";
import { moveFor, type Reply } from "../translate/reply.ts";
import type { Admission } from "./admission.ts";
import type { Call, Ticket, Turn, Wait } from "./call.ts";
import { Observation } from "./observation.ts";
import type { Conversation } from "./tickets.ts";
import { turnOf } from "./turns.ts";
import { Watch, type WatchContext } from "./watch.ts";

export interface NewWork {
  parts: Part[];
  skillId?: string;
  conversation?: Conversation;
}

/** Some agents refuse an answer that comes before they have finished asking. It is offered again this often. */
const BUSY_RETRY_MS = [50, 150, 400, 900, 1500];

/** The four operations. Each gives a turn, and none remembers a task after it returns. */
export class Bridge {
  readonly #watches = new Set<Watch>();
  #draining = false;

  constructor(
    private readonly context: WatchContext,
    private readonly admission: Admission,
  ) {}

  get draining(): boolean {
    return this.#draining;
  }

  start(call: Call, agent: Agent, { parts, skillId, conversation }: NewWork, wait: Wait): Promise<Turn> {
    return this.#admit(call, agent, async () => {
      if (conversation?.taskId) await this.#refuseDuringSignIn(call, agent, conversation.taskId);
      const message: Message = {
        id: crypto.randomUUID(),
        role: "user",
        parts,
        contextId: conversation?.contextId,
        metadata: skillId === undefined ? undefined : { skillId },
      };
      return this.#watch(call, agent, wait, { message });
    });
  }

  /** With a `wait`, waits for the turn to end, or for a sign-in to be completed. */
  read(call: Call, { agent, ref }: Ticket, wait?: Wait): Promise<Turn> {
    return this.#admit(call, agent, async () => {
      const task = await agent.get(ref.taskId, call);
      const pause = pauseIn(this.#phaseOf(task));
      if (pause?.need !== "sign-in") return this.#follow(call, agent, task, wait);
      // Polling would only show the same request again, so even an eager caller waits this out.
      return this.#follow(call, agent, task, wait && { until: wait.until }, pause);
    });
  }

  /** The task is read first, and what it shows decides whether anything is sent. */
  answer(call: Call, { agent, ref }: Ticket, reply: Reply, wait: Wait): Promise<Turn> {
    return this.#admit(call, agent, async () => {
      let refusal: BridgeError | undefined;
      for (let attempt = 0; ; attempt++) {
        const task = await agent.get(ref.taskId, call);
        const phase = this.#phaseOf(task);
        // Agents refuse an answer to a task that has just ended in many ways. If it has not ended, they mean it.
        if (refusal && !hasEnded(phase)) throw refusal;
        const move = moveFor(phase, reply, agent.config.resume_after_auth);
        if (move.kind === "leave")
          return { ...(await this.#follow(call, agent, task)), refused: move.refused };
        if (move.kind === "follow") return this.#follow(call, agent, task, wait, move.past);
        try {
          const message = answerMessage(task, move.pause, move.parts, Date.now());
          return await this.#watch(call, agent, wait, { message, known: task, past: move.pause });
        } catch (error) {
          const delay = BUSY_RETRY_MS[attempt];
          if (!isRefusal(error) || delay === undefined) throw error;
          if (error.kind === "busy") await sleep(delay, call.signal);
          else refusal = error;
        }
      }
    });
  }

  /** Asks the agent to stop. Whether or not it does, the turn is the state that follows. */
  cancel(call: Call, { agent, ref }: Ticket): Promise<Turn> {
    return this.#admit(call, agent, async () => {
      const task = await agent.cancel(ref.taskId, call).catch((error: unknown) => {
        // Agents say in many ways that a task has ended or that they cannot cancel. The task itself says which.
        if (!hasReason(error, "agent_error", "agent_bad_reply", "task_not_found")) throw error;
        return agent.get(ref.taskId, call);
      });
      return turnOf(agent, call, this.#phaseOf(task), { task });
    });
  }

  /** From now on, every wait hands back its handle as soon as it has one. */
  drain(): void {
    this.#draining = true;
    for (const watch of this.#watches) watch.hurry();
  }

  #admit(call: Call, agent: Agent, operation: () => Promise<Turn>): Promise<Turn> {
    call.agentId = agent.id;
    return this.admission.admit(agent.id, operation);
  }

  #phaseOf(task: Task): Phase {
    return phaseOf(task, Date.now() - this.context.silenceMs);
  }

  /** The turn of a task that was just read, after waiting if there is something to wait for. */
  #follow(call: Call, agent: Agent, task: Task, wait?: Wait, past?: Pause): Promise<Turn> {
    const phase = this.#phaseOf(task);
    if (!wait || wait.eager || (phase.kind !== "working" && !past))
      return turnOf(agent, call, phase, { task, read: task });
    call.onProgress?.("Waiting");
    return this.#watch(call, agent, wait, { known: task, past });
  }

  async #watch(
    call: Call,
    agent: Agent,
    wait: Wait,
    { message, known, past }: { message?: Message; known?: Task; past?: Pause },
  ): Promise<Turn> {
    call.signal.throwIfAborted();
    const seen = new Observation(this.context.silenceMs, known, past);
    const watch = new Watch(this.context, agent, call, seen, wait);
    this.#watches.add(watch);
    try {
      const ending = watch.run(message);
      if (this.#draining) watch.hurry();
      return await turnOf(agent, call, await ending, seen);
    } finally {
      this.#watches.delete(watch);
      const { heldSend } = watch;
      if (heldSend) this.admission.hold(agent.id, () => heldSend).catch(() => {});
    }
  }

  /** Some agents hand a message that names only the conversation to the task that is paused in it. */
  async #refuseDuringSignIn(call: Call, agent: Agent, taskId: string): Promise<void> {
    const task = await agent.get(taskId, call).catch((error: unknown) => {
      // An agent that cannot be asked about a task has none waiting.
      if (!hasReason(error, "task_not_found", "agent_error", "agent_bad_reply")) throw error;
    });
    if (task && pauseIn(this.#phaseOf(task))?.need === "sign-in") {
      throw new BridgeError(
        "auth_required",
        "A task in this conversation waits for the user to sign in, so nothing was sent. " +
          "Wait for it with a2a_task, end it with a2a_cancel, or leave out contextId.",
      );
    }
  }
}
