import { join, resolve } from "node:path";

export const ROOT = join(import.meta.dir, "..");

/** Compiles the binary, for this machine unless a target is named. Gives the source files that went into it. */
export async function build(outfile: string, target?: Bun.Build.CompileTarget): Promise<string[]> {
  const { metafile } = await Bun.build({
    entrypoints: [join(ROOT, "src/main.ts")],
    format: "esm",
    bytecode: true,
    // A lazy import then costs nothing until it is used.
    splitting: true,
    sourcemap: "linked",
    metafile: true,
    compile: {
      outfile,
      ...(target && { target }),
      // Otherwise the binary reads .env, and runs the bunfig.toml preloads, of whatever folder it starts in.
      autoloadDotenv: false,
      autoloadBunfig: false,
    },
  });
  const inputs = Object.values(metafile?.outputs ?? {}).flatMap((output) => Object.keys(output.inputs));
  return inputs.map((path) => resolve(path));
}

if (import.meta.main) {
  await build(join(ROOT, "dist/a2a-mcp-bridge"));
  console.log("Built dist/a2a-mcp-bridge");
}
