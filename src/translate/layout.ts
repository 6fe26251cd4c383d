import { cutPoint } from "../core/text.ts";
import type { Said } from "./answer.ts";
import { bundleOf, type Piece } from "./pieces.ts";

export interface Budgets {
  inlineChars: number;
  inlineBytes: number;
}

/** How a result shows one piece. */
export interface Placement {
  piece: Piece;
  /** Absent when the piece is shown whole. Otherwise how many characters are, with a link to all of it. */
  shown?: number;
  /** For a bundle, the index in the answer of its first piece. */
  from?: number;
}

/** Beyond this many links, the rest of an answer goes behind one. */
const MAX_LINKS = 16;
const MAX_NOTE_CHARS = 1200;

export function isNative({ mediaType }: Piece): "image" | "audio" | undefined {
  // Models take only these image types, and one that they refuse fails the whole request.
  if (/^image\/(png|jpeg|gif|webp)$/i.test(mediaType)) return "image";
  return /^audio\//i.test(mediaType) ? "audio" : undefined;
}

/** The room for the agent's text in a result that also has to say how to get the rest. */
export function roomForText({ inlineChars }: Budgets): number {
  return inlineChars - Math.min(MAX_NOTE_CHARS, Math.floor(inlineChars / 2));
}

/** Fits what the agent said into the budgets. Only what `canFetch` is ever cut or left out. */
export function layOut(
  { answer, status }: Said,
  budgets: Budgets,
  canFetch: (piece: Piece) => boolean,
): Placement[] {
  const placements: Placement[] = [...answer, ...status].map((piece) => ({ piece }));
  const lengthOf = (piece: Piece) => ("text" in piece ? piece.text.length : 0);
  const total = placements.reduce((sum, { piece }) => sum + lengthOf(piece), 0);
  let chars = total <= budgets.inlineChars ? total : roomForText(budgets);
  let bytes = budgets.inlineBytes;

  // The status message has first call on the budget, and whole pieces come before the head of a cut one.
  for (const placement of [...placements.slice(answer.length), ...placements.slice(0, answer.length)]) {
    const { piece } = placement;
    const size = piece.kind === "bytes" ? piece.bytes.length : 0;
    const fits =
      piece.kind === "bytes" ? isNative(piece) && size <= bytes : lengthOf(piece) <= Math.max(chars, 0);
    if (fits || !canFetch(piece)) {
      chars -= lengthOf(piece);
      bytes -= size;
    } else {
      placement.shown = 0;
    }
  }
  const linked = placements.filter(({ shown }) => shown !== undefined);
  const head = linked.find(({ piece }) => piece.kind === "text");
  if (head?.piece.kind === "text" && chars > 1) head.shown = cutPoint(head.piece.text, 0, chars);

  const overflow = linked[MAX_LINKS - 1];
  const from = overflow && linked.length > MAX_LINKS ? placements.indexOf(overflow) : answer.length;
  if (from >= answer.length) return placements;
  const bundle = bundleOf(answer.slice(from));
  if (!answer.every(canFetch)) return placements;
  return [
    ...placements.slice(0, from),
    { piece: bundle, shown: 0, from },
    ...placements.slice(answer.length),
  ];
}
