import { configure, type Flags } from "../../config/load.ts";
import { createLog } from "../../telemetry/log.ts";
import { EXIT } from "../exit.ts";
import { jsonText, oneLine, type Print, printer, type Span, type Terminal } from "../terminal.ts";
import { Examination } from "./examine.ts";
import type { Report, Step } from "./report.ts";

const MARKS: Record<Step["status"], Span> = {
  ok: ["green", "✓"],
  missed: ["dim", "-"],
  skipped: ["dim", "-"],
  warning: ["yellow", "!"],
  failed: ["red", "✗"],
};

export async function check(
  named: string[],
  flags: Flags,
  { env, stdout, stderr }: Terminal,
): Promise<number> {
  const configuration = await configure(named, flags, env);
  const log = createLog("silent", stderr);
  const print = printer(stdout, env);
  const running = configuration.agents.map((agent) => new Examination(agent, configuration, log).run());

  const reports: Report[] = [];
  for await (const report of running) {
    reports.push(report);
    if (!flags.json) show(report, print);
  }
  const passed = reports.filter(({ ok }) => ok).length;
  const ok = passed === reports.length;
  if (flags.json) print(jsonText({ ok, agents: reports }));
  else
    print([
      ok ? "green" : "red",
      `${passed} of ${reports.length} ${reports.length === 1 ? "agent" : "agents"} passed.`,
    ]);
  return ok ? EXIT.ok : EXIT.failure;
}

function show({ id, steps }: Report, print: Print): void {
  print(["bold", id]);
  for (const { step, status, detail, fix } of steps) {
    print("  ", MARKS[status], ` ${step.padEnd(9)} `, oneLine(detail));
    if (fix) print(" ".repeat(14), ["cyan", oneLine(fix)]);
  }
  print();
}
