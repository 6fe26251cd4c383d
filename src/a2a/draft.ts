import {
  type AgentEvent,
  type Artifact,
  type Message,
  type Part,
  type Status,
  statusOf,
  type Task,
  textsOf,
} from "./model.ts";

type Update = Exclude<AgentEvent, { kind: "message" }>;

export function idsOf(event: Update): { taskId: string; contextId: string } {
  return event.kind === "task" ? { taskId: event.task.id, contextId: event.task.contextId } : event;
}

/** A task as its events have built it up so far. Each event costs its own size, not the task's. */
export class Draft {
  readonly task: Task;
  readonly #artifacts = new Map<string, Artifact>();

  constructor(id: string, contextId: string) {
    this.task = { id, contextId, status: statusOf("WORKING"), artifacts: [], history: [] };
  }

  /** Returns whether the event said anything new. */
  apply(event: Update): boolean {
    this.task.contextId ||= idsOf(event).contextId;
    switch (event.kind) {
      case "task":
        return this.#snapshot(event.task);
      case "status": {
        const changed = this.#status(event.status);
        if (changed && event.status.message) this.remember(event.status.message);
        return changed;
      }
      case "artifact":
        // With no id to replace by, a chunk can only add.
        this.#artifact(event.artifact, event.append || event.artifact.id === "");
        return true;
    }
  }

  remember(message: Message): void {
    this.task.history.push(message);
  }

  /** What a snapshot leaves out is kept, since a later read may know less than the events did. */
  #snapshot({ status, artifacts, history, historyCut }: Task): boolean {
    let changed = this.#status(status);
    this.#forgetRefiled(artifacts);
    for (const artifact of artifacts) {
      changed ||= !Bun.deepEquals(this.#artifacts.get(artifact.id)?.parts, artifact.parts);
      this.#artifact(artifact, false);
    }
    if (history.length > 0) {
      changed ||= !sameMessage(this.task.history.at(-1), history.at(-1));
      Object.assign(this.task, { history: [...history], historyCut });
    }
    return changed;
  }

  #status(status: Status): boolean {
    const before = this.task.status;
    this.task.status = status;
    return (
      before.label !== status.label ||
      before.timestamp !== status.timestamp ||
      !sameMessage(before.message, status.message)
    );
  }

  #artifact(update: Artifact, append: boolean): void {
    const held = this.#artifacts.get(update.id);
    if (!held) {
      const artifact = { ...update, parts: [...update.parts], continues: append };
      this.#artifacts.set(update.id, artifact);
      this.task.artifacts.push(artifact);
      return;
    }
    held.name = update.name ?? held.name;
    // A closing update is often empty, and does not always say `append`.
    if (update.parts.every((part) => part.kind === "text" && !part.text)) return;
    // A second chunk under one id shows that the agent does keep its ids.
    if (append) held.continues = false;
    else held.parts = [];
    for (const part of update.parts) held.parts.push(part);
  }

  /** Some servers file under new ids what they streamed, or mint new ones for every read. */
  #forgetRefiled(filed: Artifact[]): void {
    const ids = new Set(filed.map(({ id }) => id));
    const missing = this.task.artifacts.filter(({ id }) => !ids.has(id));
    if (filed.length === 0 || missing.length === 0) return;
    if (!this.#artifacts.has("") && !covers(filed, missing)) return;
    for (const { id } of missing) this.#artifacts.delete(id);
    this.task.artifacts = [...this.#artifacts.values()];
  }
}

/** Whether all that the `old` artifacts say is in the `filed` ones too. */
function covers(filed: Artifact[], old: Artifact[]): boolean {
  const [whole, parts] = [answerParts(filed), answerParts(old)];
  return (
    textsOf(whole).join("").includes(textsOf(parts).join("")) &&
    parts.every((part) => part.kind === "text" || whole.some((other) => Bun.deepEquals(other, part)))
  );
}

function answerParts(artifacts: Artifact[]): Part[] {
  return artifacts.flatMap(({ parts }) => parts).filter((part) => !part.aside);
}

function sameMessage(one: Message | undefined, other: Message | undefined): boolean {
  return one?.id === other?.id && Bun.deepEquals(one?.parts, other?.parts);
}
