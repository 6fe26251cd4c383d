import { join } from "node:path";

const ROOT = join(import.meta.dir, "..");

/** Compiles the binary, for this machine unless a target is named. */
export async function build(outfile: string, target?: Bun.Build.CompileTarget): Promise<void> {
  await Bun.build({
    entrypoints: [join(ROOT, "src/main.ts")],
    format: "esm",
    bytecode: true,
    // A lazy import then costs nothing until it is used.
    splitting: true,
    sourcemap: "linked",
    compile: {
      outfile,
      ...(target && { target }),
      // Otherwise the binary reads .env, and runs the bunfig.toml preloads, of whatever folder it starts in.
      autoloadDotenv: false,
      autoloadBunfig: false,
    },
  });
}

if (import.meta.main) {
  await build(join(ROOT, "dist/a2a-mcp-bridge"));
  console.log("Built dist/a2a-mcp-bridge");
}
