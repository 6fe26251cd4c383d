/** How many times hotter than usual code must run before the engine compiles it. */
const RELUCTANT_JIT = 16;

/**
 * Compiling costs time and memory first and pays later, so a server wants more of it and a client's own process
 * less. zod reads its settings as each schema is made, so this runs before anything that makes one is loaded.
 */
export async function chooseWarmUp(command: string | undefined): Promise<void> {
  if (command === "serve") await import("zod/compile");
  if (command === "stdio") {
    Bun.unsafe.setJITPolicy(RELUCTANT_JIT);
    (await import("zod")).config({ jitless: true });
  }
}
