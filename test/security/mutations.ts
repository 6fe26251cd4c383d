import * as fc from "fast-check";

/** Words that code which reads JSON tends to trip on, or to treat specially. */
const WORDS = [
  ...[
    "",
    " ",
    "__proto__",
    "constructor",
    "toString",
    "\ud800",
    "\u0000",
    "a\r\nb",
    "%",
    "../..",
    "🙂".repeat(80),
  ],
  ...[
    "type",
    "object",
    "array",
    "string",
    "null",
    "properties",
    "$ref",
    "#",
    "#/$defs/Size",
    "enum",
    "const",
    "password",
  ],
  ...[
    "kind",
    "text",
    "data",
    "file",
    "task",
    "message",
    "working",
    "TASK_STATE_UNSPECIFIED",
    "+275760-09-13T00:00:00Z",
  ],
];

export const oddText = fc.oneof(fc.constantFrom(...WORDS), fc.string({ unit: "binary", maxLength: 12 }));

const scalar = fc.oneof(oddText, fc.constantFrom(null, true, false, 0, -1, 1.5, 1e308));
export const anyJson = fc.oneof(
  scalar,
  fc.array(scalar, { maxLength: 3 }),
  fc.dictionary(oddText, fc.oneof(scalar, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 3 }),
);

/** One of `originals`, with a few of its values replaced, removed or renamed. Random JSON would fail too early. */
export function mutated(originals) {
  const change = fc.record({
    at: fc.nat(),
    how: fc.constantFrom("replace", "replace", "remove", "rename"),
    value: anyJson,
    name: oddText,
  });
  return fc
    .tuple(fc.constantFrom(...originals), fc.array(change, { maxLength: 5 }))
    .map(([original, changes]) => {
      return changes.reduce(changed, original);
    });
}

function changed(json, { at, how, value, name }) {
  const paths = pathsIn(json);
  const rewrite = (node, [key, ...rest]) => {
    const entries = Object.entries(node).flatMap(([own, child]) => {
      if (own !== key) return [[own, child]];
      if (rest.length > 0) return [[own, rewrite(child, rest)]];
      return { replace: [[own, value]], remove: [], rename: [[name, child]] }[how];
    });
    return Array.isArray(node) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  };
  return rewrite(json, paths[at % paths.length] ?? []);
}

function pathsIn(node) {
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([key, child]) => [
    [key],
    ...pathsIn(child).map((path) => [key, ...path]),
  ]);
}
