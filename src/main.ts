import { liftFetchCap } from "./cli/fetch-cap.ts";

liftFetchCap();
await (await import("./cli/process.ts")).main();
