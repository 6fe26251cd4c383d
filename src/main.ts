import { prepareRuntime } from "./cli/runtime.ts";

await prepareRuntime(process.argv[2]);
await (await import("./cli/process.ts")).main();
