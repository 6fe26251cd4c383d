import { liftFetchCap } from "./cli/fetch-cap.ts";
import { chooseWarmUp } from "./cli/warm-up.ts";

liftFetchCap();
await chooseWarmUp(process.argv[2]);
await (await import("./cli/process.ts")).main();
