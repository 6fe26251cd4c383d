import { expect, test } from "bun:test";
import { createDecipheriv } from "node:crypto";
import * as fc from "fast-check";
import { encodeClaims } from "../../src/handles/claims.ts";
import { Keyring } from "../../src/handles/keyring.ts";
import { seal, unseal } from "../../src/handles/seal.ts";

const SEEDED = { seed: 20270102, numRuns: 500 };
const KEY = Uint8Array.from({ length: 32 }, (_, index) => index);
const OTHER_KEY = new Uint8Array(32).fill(7);
const keyring = new Keyring(KEY);

const NOW = Date.UTC(2027, 0, 1);
const TASK = {
  kind: "task",
  agent: "docs",
  taskId: "00112233-4455-6677-8899-aabbccddeeff",
  contextId: "ffeeddcc-bbaa-9988-7766-554433221100",
  createdAt: NOW,
  expiresAt: NOW + 7 * 86_400_000,
};
const { taskId: _, ...conversation } = TASK;

function reasonFor(handle, { keys = keyring, caller = "", now = NOW } = {}) {
  try {
    unseal(keys, handle, caller, now);
    return "opened";
  } catch (error) {
    return error.reason;
  }
}

// Handles that users hold must open in every later release, so these never change.
const NONCE = Uint8Array.from({ length: 12 }, (_, index) => 0xa0 + index);
const VECTORS = [
  [
    TASK,
    "",
    "AULRoKGio6SlpqeoqaqrY3wYQia4Ur9zR7SXUhy3VukG4txPWb08Y-D7SsQB7ImlEBK7nABCPRmdpgaCroO8Rz9KzGJhAWYtL1NVkgUrntS7Pwlp",
  ],
  [
    { ...conversation, kind: "conversation", contextId: "chat-1" },
    "",
    "AULRoKGio6SlpqeoqaqrY3wYQia49NkBDeanKkuG39Ji0sSS8kJIkIom1I_bhC24yBCIENA606IzRw",
  ],
  [
    { ...TASK, kind: "question", taskId: "é", key: "response-0123456789abcdef", round: 2 },
    "",
    "AULRoKGio6SlpqeoqaqrbnwYQia4g_2LZdcs6acMZdo10Wf04gZfvh8mwH4Ju4oGdgL_iy7XPT7tfNF7H_CJKHU1LU_gK0xyaj5ok0i80dbf4QpWp8SCKlqX_CPAHDM5EaAqfhA",
  ],
  [
    { ...TASK, kind: "link", digest: "ab".repeat(16), from: null },
    '["https://idp.example","user-1"]',
    "AULRoKGio6SlpqeoqaqrbnwYQia4Ur9zR7SXUhy3VukG4txPWb08Y-D7SsQB7ImlEBK7nABCPRmdpgaCroO8Rz9KzGKxdi7q9aD1D9suGx8XLsSbDk9LArkqJJp8S5S5OqVVv8jXjeY",
  ],
];

test.each(VECTORS)("test vector %#", (claims, caller, handle) => {
  expect(keyring.seal(encodeClaims(claims), caller, NONCE)).toBe(handle);
  expect(unseal(keyring, handle, caller, NOW).claims).toEqual(claims);
});

test("the format is as documented: header, nonce, then AES-256-GCM over a CBOR array", () => {
  const bytes = Buffer.from(VECTORS[0][2], "base64url");
  const decipher = createDecipheriv("aes-256-gcm", KEY, bytes.subarray(3, 15));
  decipher.setAAD(bytes.subarray(0, 3)).setAuthTag(bytes.subarray(-16));
  const body = Buffer.concat([decipher.update(bytes.subarray(15, -16)), decipher.final()]);
  const items = [
    "85",
    "64646f6373",
    `50${TASK.taskId}`,
    `50${TASK.contextId}`,
    `460${NOW.toString(16).padStart(11, "0")}`,
    "4500240c8400",
  ];
  expect(bytes[0]).toBe(1);
  expect(body.toString("hex")).toBe(items.join("").replaceAll("-", ""));
});

test("UUID ids and a four-letter agent make at most 112 characters, however long the handle lives", () => {
  expect(seal(keyring, { ...TASK, expiresAt: NOW + 3650 * 86_400_000 }, "").length).toBeLessThanOrEqual(112);
});

test("any id survives sealing unchanged", () => {
  const codeUnits = fc
    .array(fc.integer({ min: 0, max: 0xffff }), { maxLength: 200 })
    .map((units) => String.fromCharCode(...units));
  const id = fc.oneof(
    fc.uuid(),
    fc.uuid().map((uuid) => uuid.toUpperCase()),
    fc.uuid().map((uuid) => uuid.replaceAll("-", "")),
    fc.uuid().map((uuid) => `${uuid}\n`),
    fc.string({ maxLength: 300, size: "max" }),
    fc.string({ unit: "grapheme" }).map((text) => `\ufeff${text}`),
    codeUnits,
  );
  void fc.assert(
    fc.property(id, id, fc.string(), (taskId, contextId, caller) => {
      const claims = { ...TASK, taskId, contextId };
      expect(unseal(keyring, seal(keyring, claims, caller), caller, NOW).claims).toEqual(claims);
    }),
    SEEDED,
  );
});

test("any change to a handle's bytes is refused", () => {
  const bytes = Buffer.from(VECTORS[0][2], "base64url");
  const edit = fc.tuple(fc.nat(bytes.length), fc.nat(4), fc.array(fc.nat(255), { maxLength: 4 }));
  void fc.assert(
    fc.property(edit, ([at, removed, inserted]) => {
      const changed = Buffer.from([...bytes].toSpliced(at, removed, ...inserted));
      fc.pre(!changed.equals(bytes));
      expect(reasonFor(changed.toString("base64url"))).toMatch(/^(tampered|unknown_key|unknown_version)$/);
    }),
    SEEDED,
  );
  for (let bit = 0; bit < bytes.length * 8; bit++) {
    const flipped = bytes.map((byte, at) => (at === bit >> 3 ? byte ^ (1 << (bit % 8)) : byte));
    const expected = ["unknown_version", "unknown_key", "unknown_key"][bit >> 3] ?? "tampered";
    expect(reasonFor(flipped.toString("base64url"))).toBe(expected);
  }
});

test("another spelling of the same bytes is refused", () => {
  const handle = VECTORS[0][2];
  for (const spelt of [`${handle}=`, ` ${handle}`, `${handle.slice(0, 9)}\n${handle.slice(9)}`]) {
    expect(reasonFor(spelt)).toBe("tampered");
  }
});

test("each rejection has its own reason", () => {
  const handle = seal(keyring, TASK, "alice");
  expect(reasonFor(handle, { caller: "alice", now: TASK.expiresAt - 1 })).toBe("opened");
  expect(reasonFor(handle, { caller: "alice", now: TASK.expiresAt })).toBe("expired");
  expect(reasonFor(handle, { caller: "bob" })).toBe("tampered");
  expect(reasonFor(handle, { caller: "alice", keys: new Keyring(OTHER_KEY) })).toBe("unknown_key");
  expect(reasonFor(TASK.taskId)).toBe("tampered");
});

test("in either step of a rotation, every instance opens every handle", () => {
  const [prepared, swapped] = [new Keyring(KEY, [OTHER_KEY]), new Keyring(OTHER_KEY, [KEY])];
  expect(unseal(swapped, seal(prepared, TASK, ""), "", NOW)).toEqual({ claims: TASK, previousKey: true });
  expect(unseal(prepared, seal(swapped, TASK, ""), "", NOW)).toEqual({ claims: TASK, previousKey: true });
  expect(unseal(keyring, seal(prepared, TASK, ""), "", NOW).previousKey).toBe(false);
});

test("no two handles are alike", () => {
  expect(seal(keyring, TASK, "")).not.toBe(seal(keyring, TASK, ""));
});
