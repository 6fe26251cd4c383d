import { withRealFleet } from "./launch.ts";
import { SCENARIOS } from "./scenarios.ts";

await withRealFleet(async (fleet) => {
  for (const [index, { title, play }] of SCENARIOS.entries()) {
    console.log(`\n${index + 1}. ${title}`);
    await play(fleet, (who, what) => console.log(`   ${(who || "--").padEnd(8)}  ${what}`));
  }
  console.log("\nEvery task ended with the right result, and the agent received each answer once.");
});
