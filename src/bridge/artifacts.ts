import type { ContentBlock } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { BridgeError } from "../core/errors.ts";
import { MAX_REPLY_BYTES } from "../core/limits.ts";
import { tampered } from "../handles/keyring.ts";
import { NOTHING_SAID, type Said } from "../translate/answer.ts";
import { linkBlock, wholeBlock } from "../translate/content.ts";
import { type Budgets, layOut } from "../translate/layout.ts";
import { bundleOf, contentOf, digestOf, type Piece } from "../translate/pieces.ts";
import type { Admission } from "./admission.ts";
import type { Call, Turn } from "./call.ts";
import type { Tickets } from "./tickets.ts";
import { wholeSaid } from "./turns.ts";

const LINK_PREFIX = "a2a://artifact/";
const PAGING_IDLE_MS = 60_000;

/** A piece that a result shows only in part, or only describes. */
export interface Cut {
  piece: Piece;
  uri: string;
  shown: number;
}

export interface Shown {
  blocks: ContentBlock[];
  cuts: Cut[];
}

/** Fits a turn into the budgets with links to the rest, and opens those links on any instance. */
export class Artifacts {
  /** What is being paged, so that each page does not cost a read of the whole. */
  readonly #paging = new LRUCache<string, Piece>({
    max: 1000,
    maxSize: 2 * MAX_REPLY_BYTES,
    sizeCalculation: (piece) => contentOf(piece).length + 1,
    ttl: PAGING_IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(
    private readonly tickets: Tickets,
    private readonly admission: Admission,
    private readonly budgets: Budgets,
  ) {}

  async show(call: Call, turn: Turn): Promise<Shown> {
    const { said, ticket } = turn;
    const hoped = layOut(said, this.budgets, () => true);
    if (!ticket || turn.phase.kind === "message" || hoped.every(({ shown }) => shown === undefined)) {
      return { blocks: [...said.answer, ...said.status].map(wholeBlock), cuts: [] };
    }
    const { answer, status } = await this.#fetchable(call, turn, ticket.ref.taskId);
    const digests = new Set([...answer, ...status].map(digestOf));
    const shown: Shown = { blocks: [], cuts: [] };
    for (const placed of layOut(said, this.budgets, (piece) => digests.has(digestOf(piece)))) {
      const { piece, from = null } = placed;
      if (placed.shown === undefined) {
        shown.blocks.push(wholeBlock(piece));
        continue;
      }
      const uri = LINK_PREFIX + this.tickets.sealLink(call, ticket, digestOf(piece), from);
      if (piece.kind === "text" && placed.shown > 0)
        shown.blocks.push({ type: "text", text: piece.text.slice(0, placed.shown) });
      shown.blocks.push(linkBlock(piece, uri));
      shown.cuts.push({ piece, uri, shown: placed.shown });
    }
    return shown;
  }

  /** The content that a link was made for. One that is being paged may come from memory, after its first page. */
  async open(call: Call, uri: string, offset?: number): Promise<Piece> {
    if (!uri.startsWith(LINK_PREFIX)) throw tampered();
    const { ticket, digest, from } = this.tickets.openLink(call, uri.slice(LINK_PREFIX.length));
    const { agent, ref } = ticket;
    const key = JSON.stringify([call.caller.id, agent.id, ref.taskId, digest]);
    const kept = offset ? this.#paging.get(key) : undefined;
    if (kept) return kept;

    const { answer, status } = await this.admission.admit(agent.id, async () =>
      wholeSaid(agent, call, await agent.get(ref.taskId, call)),
    );
    const candidates = from === null ? [...answer, ...status] : [bundleOf(answer.slice(from))];
    const piece = candidates.find((candidate) => digestOf(candidate) === digest);
    if (offset !== undefined || !piece) this.#paging.set(key, piece);
    if (piece) return piece;
    throw new BridgeError(
      "expired",
      "This content has changed since the link was made. Call a2a_task for a new link.",
    );
  }

  /** What a read of the task gives back. Nothing else may be cut, because nothing else can be fetched again. */
  async #fetchable(call: Call, { agent, read, phase }: Turn, taskId: string): Promise<Said> {
    if (phase.kind === "lost") return NOTHING_SAID;
    try {
      return await wholeSaid(agent, call, read ?? (await agent.get(taskId, call)));
    } catch (error) {
      if (error instanceof BridgeError) return NOTHING_SAID;
      throw error;
    }
  }
}
