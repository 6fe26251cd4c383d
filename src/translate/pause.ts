import type { Message, Part, Task } from "../a2a/model.ts";
import { textsOf } from "../a2a/model.ts";
import { type Question, questionOf } from "../a2a/question.ts";
import { digest } from "../core/digest.ts";
import { asksForCredential, type Form, formOf } from "./form.ts";

/** A task that waits for a person. Every instance derives the same pause from the same task. */
export interface Pause {
  need: "answer" | "sign-in";
  /** New for each question, because clients drop a key that they have seen. */
  key: string;
  /** Everything that the agent said and sent, for the person. Empty for a pause with no message. */
  prompt: string;
  form: Form;
  /** Where to sign in. */
  url?: string;
  question: Question;
  /** The `messageId` of an answer. Finding it in the history is how any instance knows that one was sent. */
  answerId: string;
  /** An answer that was sent, with nothing from the agent since. */
  lastAnswer?: Message;
  /** What the agent said after an earlier answer, while the question stayed as it was. */
  remarks: Part[];
}

const SENT_AT = "a2a-mcp-bridge/sentAt";
/** The end of an answer's id counts the attempts at one question. */
const ATTEMPT_DIGITS = 4;

export function pauseOf(task: Task): Pause {
  const { state, message, timestamp = "" } = task.status;
  const question = questionOf(task);
  const hex = digest(task.id, message?.id || promptOf(question.parts), timestamp);
  const stem = hex.replace(/(.{8})(.{4}).(.{3}).(.{3})(.{8}).*/, "$1-$2-4$3-8$4-$5");

  const at = task.history.findLastIndex(({ role }) => role === "user");
  const sent = task.history[at]?.id.startsWith(stem) ? task.history[at] : undefined;
  const attempt = sent ? Number.parseInt(sent.id.slice(stem.length), 16) + 1 || 1 : 0;
  const since = sent ? task.history.slice(at + 1).filter(({ id }) => !id || id !== message?.id) : [];
  const remarks = since.flatMap(({ parts }) => parts).filter((part) => !part.aside);

  const prompt = question.parts.length > 0 ? promptOf([...remarks, ...question.parts]) : "";
  const signIn = state === "AUTH_REQUIRED" || asksForCredential(question);
  return {
    need: signIn ? "sign-in" : "answer",
    key: `${signIn ? "auth" : "response"}-${digest(hex, `${attempt}`, `${remarks.length}`).slice(0, 16)}`,
    prompt,
    form: formOf(question),
    url: signIn ? urlIn(prompt) : undefined,
    question,
    answerId: stem + attempt.toString(16).padStart(ATTEMPT_DIGITS, "0"),
    lastAnswer: since.length === 0 ? sent : undefined,
    remarks,
  };
}

/** The message that answers a pause. It carries its time, which the history then shows to every instance. */
export function answerMessage(task: Task, pause: Pause, parts: Part[], now: number): Message {
  const metadata = { [SENT_AT]: new Date(now).toISOString() };
  return { id: pause.answerId, role: "user", parts, taskId: task.id, contextId: task.contextId, metadata };
}

/** When the task last changed or was answered, if it says. */
export function lastUpdateOf({ status, history }: Task): number | undefined {
  const sentAt = history.findLast(({ role }) => role === "user")?.metadata?.[SENT_AT];
  const times = [status.timestamp, sentAt].map(instantOf).filter(Number.isFinite);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** A2A times are in UTC, also where a server leaves out the zone. */
function instantOf(time: unknown): number {
  if (typeof time !== "string") return Number.NaN;
  return Date.parse(/\d:\d\d:\d\d(\.\d+)?$/.test(time) ? `${time}Z` : time);
}

function promptOf(parts: Part[]): string {
  const others = parts.flatMap((part) => {
    if (part.kind === "data") return JSON.stringify(part.data, null, 2);
    if (part.kind === "url") return part.url;
    return part.kind === "bytes" ? `[${part.name ?? "file"}, ${part.bytes.length} bytes]` : [];
  });
  return [...textsOf(parts), ...others].join("\n\n");
}

function urlIn(text: string): string | undefined {
  const url = /https?:\/\/[^\s"'<>`\\]+/i.exec(text)?.[0].replace(/(?<![.,;:!?)\]*])[.,;:!?)\]*]+$/, "");
  return url && URL.canParse(url) ? url : undefined;
}
