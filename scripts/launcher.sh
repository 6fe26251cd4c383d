#!/bin/sh
# The npm package's command. It becomes Bun, under the same pid, so signals and exit codes need no relay.
root=$(dirname "$(dirname "$(readlink -f "$0")")")

# Dependencies are inside the package or beside it. Bun's install script, where it may run, moves the
# runtime from the platform's package to bin/bun.exe, which until then is a placeholder.
for modules in "$root/node_modules" "$root/.."; do
  for bun in "$modules"/bun/../@oven/bun-*/bin/bun "$modules/bun/bin/bun.exe"; do
    # Without these flags Bun reads .env, and runs the bunfig.toml preloads, of whatever folder it starts in.
    [ -x "$bun" ] && exec "$bun" --no-env-file --no-install --config="$root/bunfig.toml" "$root/src/main.ts" "$@"
  done
done

echo "a2a-mcp-bridge: its dependency bun is missing. Install the package again." >&2
exit 1
