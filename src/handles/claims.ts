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
/** Each is filled and then encoded at once. Making four buffers for every handle cost more than its encryption. */
const SCRATCH = {
  taskId: Buffer.alloc(16),
  contextId: Buffer.alloc(16),
  createdAt: Buffer.alloc(6),
  lifetime: Buffer.alloc(5),
};
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export function encodeClaims(claims: Claims): Uint8Array {
  return cbor.encode([
    claims.agent,
    claims.kind === "conversation" ? null : packId(claims.taskId, SCRATCH.taskId),
    packId(claims.contextId, SCRATCH.contextId),
    packNumber(claims.createdAt, SCRATCH.createdAt),
    packNumber(claims.expiresAt - claims.createdAt, SCRATCH.lifetime),
    ...(claims.kind === "question" ? ["q", claims.key, claims.round] : []),
    ...(claims.kind === "link" ? ["l", Buffer.from(claims.digest, "hex"), claims.from] : []),
  ]);
}

/** A UUID takes 16 bytes and ASCII goes as text. UTF-8 cannot carry every string, so the rest go as UTF-16. */
function packId(id: string, uuid: Buffer): unknown {
  if (UUID.test(id)) return uuid.fill(id.replaceAll("-", ""), "hex");
  return /^[ -~]*$/.test(id) ? id : [Buffer.from(id, "utf16le")];
}

function packNumber(value: number, packed: Buffer): Buffer {
  packed.writeUIntBE(value, 0, packed.length);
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
