import { Encoder } from "cbor-x/index-no-eval";
import * as z from "zod";
import { BridgeError } from "../core/errors.ts";

interface ConversationRef {
  agent: string;
  contextId: string;
  createdAt: number;
  expiresAt: number;
}

export interface TaskRef extends ConversationRef {
  taskId: string;
}

/** What a handle says. */
export type Claims =
  | ({ kind: "conversation" } & ConversationRef)
  | ({ kind: "task" } & TaskRef)
  /** A `requestState`: the question put to the client, and how many this call has put so far. */
  | ({ kind: "question"; key: string; round: number } & TaskRef)
  /** An artifact link: the content's digest and, for a bundle, the index of its first piece. */
  | ({ kind: "link"; digest: string; from: number | null } & TaskRef);

const cbor = new Encoder({ useRecords: false, tagUint8Array: false });
const CREATED_BYTES = 6;
const LIFETIME_BYTES = 5;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export function encodeClaims(claims: Claims): Uint8Array {
  return cbor.encode([
    claims.agent,
    claims.kind === "conversation" ? null : packId(claims.taskId),
    packId(claims.contextId),
    packNumber(claims.createdAt, CREATED_BYTES),
    packNumber(claims.expiresAt - claims.createdAt, LIFETIME_BYTES),
    ...(claims.kind === "question" ? ["q", claims.key, claims.round] : []),
    ...(claims.kind === "link" ? ["l", Buffer.from(claims.digest, "hex"), claims.from] : []),
  ]);
}

/** A UUID takes 16 bytes and ASCII goes as text. UTF-8 cannot carry every string, so the rest go as UTF-16. */
function packId(id: string): unknown {
  if (UUID.test(id)) return Buffer.from(id.replaceAll("-", ""), "hex");
  return /^[ -~]*$/.test(id) ? id : [Buffer.from(id, "utf16le")];
}

function packNumber(value: number, length: number): Buffer {
  const packed = Buffer.alloc(length);
  packed.writeUIntBE(value, 0, length);
  return packed;
}

const bytes = z.instanceof(Buffer);
const number = bytes.transform((packed) => packed.readUIntBE(0, packed.length));
const id = z.union([
  bytes.transform((packed) => packed.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")),
  z.string(),
  z.tuple([bytes]).transform(([packed]) => packed.toString("utf16le")),
]);
const fields = z.union([
  z.tuple([z.string(), id.nullable(), id, number, number]),
  z.tuple([z.string(), id, id, number, number, z.literal("q"), z.string(), z.int()]),
  z.tuple([z.string(), id, id, number, number, z.literal("l"), bytes, z.int().nullable()]),
]);

export function decodeClaims(body: Buffer): Claims {
  const { data } = fields.safeParse(cbor.decode(body));
  if (!data)
    throw new BridgeError("unknown_version", "This kind of handle is not one that this bridge knows.");
  const [agent, taskId, contextId, createdAt, lifetime] = data;
  const conversation = { agent, contextId, createdAt, expiresAt: createdAt + lifetime };
  if (taskId === null) return { kind: "conversation", ...conversation };
  if (data.length === 5) return { kind: "task", ...conversation, taskId };
  if (data[5] === "q") return { kind: "question", ...conversation, taskId, key: data[6], round: data[7] };
  return { kind: "link", ...conversation, taskId, digest: data[6].toString("hex"), from: data[7] };
}
