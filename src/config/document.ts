import { isPair, isScalar, LineCounter, parseDocument as parseYaml, visit } from "yaml";
import { ConfigError } from "./error.ts";
import type { Environment } from "./load.ts";

/**
 * Reads an agent list in YAML, and so in JSON. Outside `input_schema`, every value stays the text that was
 * typed, or `version: 1.0` and a key of `00123` would change on the way in. An empty field is left out.
 */
export function parseDocument(text: string, source: string, env: Environment): unknown {
  const lineCounter = new LineCounter();
  const document = parseYaml(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true });
  const fail = (offset: number, problem: string) => {
    const { line, col } = lineCounter.linePos(offset);
    return new ConfigError(`${source}, line ${line}, column ${col}: ${problem}`);
  };

  // The parser's own message may quote the line, and the line may hold a secret.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw fail(fault.pos[0], `not valid YAML or JSON (${inWords(fault.code)}).`);

  const inSchema = (path: readonly unknown[]) =>
    path.some((node) => isPair(node) && isScalar(node.key) && node.key.value === "input_schema");
  visit(document, {
    Pair(_, { value }, path) {
      const empty = value === null || (isScalar(value) && value.value === null);
      return empty && !inSchema(path) ? visit.REMOVE : undefined;
    },
    Scalar(role, node, path) {
      if (role === "key" || (typeof node.value !== "string" && inSchema(path))) return;
      node.value = (node.source ?? "").replace(
        /\$(\$?)\{(\w+)\}/g,
        (match, escaped: string, name: string) => {
          const value = escaped ? match.slice(1) : env[name];
          if (!value) throw fail(node.range?.[0] ?? 0, `the environment variable ${name} is not set.`);
          return value;
        },
      );
    },
  });
  try {
    return document.toJS() ?? [];
  } catch {
    throw new ConfigError(`${source}: a YAML alias does not resolve. Quote any value that starts with *.`);
  }
}

function inWords(code: string): string {
  return code.toLowerCase().replaceAll("_", " ");
}
