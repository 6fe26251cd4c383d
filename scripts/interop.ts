import { runSuite } from "./binary-suite.ts";

process.exitCode = await runSuite("interop");
