import { canRedraw, oneLine, type Terminal } from "../terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const ERASE_LINE = "\r\x1b[K";

export interface Progress {
  show(line: string): void;
  /** Makes way for other output, until the next `show`. */
  clear(): void;
}

/** One line that is redrawn on a terminal. Anywhere else, a line for each thing that is new. */
export function progressOn({ stderr, env }: Terminal): Progress {
  let text = "";
  if (!canRedraw(stderr, env)) {
    return {
      show(line) {
        if (line !== text) stderr.write(`${oneLine(line)}\n`);
        text = line;
      },
      clear() {},
    };
  }

  let timer: Timer | undefined;
  let since = 0;
  const draw = () => {
    const elapsed = Date.now() - since;
    const frame = FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length];
    const line = `${frame} ${Math.floor(elapsed / 1000)}s ${text}`;
    // A line that wrapped could not be erased.
    stderr.write(ERASE_LINE + Bun.sliceAnsi(line, 0, (stderr.columns || 80) - 1));
  };
  return {
    show(line) {
      text = oneLine(line);
      if (timer) return;
      since = Date.now();
      timer = setInterval(draw, FRAME_MS);
      draw();
    },
    clear() {
      if (timer) stderr.write(ERASE_LINE);
      clearInterval(timer);
      timer = undefined;
    },
  };
}
