# From the repository's root: docker build -f scripts/fleet/Dockerfile -t a2a-mcp-bridge .

FROM oven/bun:1.5.0 AS source
WORKDIR /app
COPY package.json bun.lock bunfig.toml tsconfig.json ./
RUN bun install --frozen-lockfile --production --ignore-scripts
COPY src src
COPY scripts scripts

# The sample agent, for compose.yaml.
FROM source AS sample-agent
USER bun
ENV AGENT_HOST=0.0.0.0
EXPOSE 8000
CMD ["bun", "scripts/fleet/serve-agent.ts"]

FROM source AS build
RUN bun scripts/build.ts

FROM debian:12-slim AS bridge
COPY --from=build /app/dist/a2a-mcp-bridge /usr/local/bin/a2a-mcp-bridge
USER 65534:65534
# On this bind the bridge refuses to start without BRIDGE_STATE_KEY, BRIDGE_TOKEN and BRIDGE_ALLOWED_HOSTS.
ENV BRIDGE_HOST=0.0.0.0 BRIDGE_PORT=8722
EXPOSE 8722
# The image has no HTTP client, but bash can open a socket.
HEALTHCHECK --interval=5s --timeout=2s CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$BRIDGE_PORT && printf 'GET /readyz HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200 '"]
ENTRYPOINT ["a2a-mcp-bridge"]
CMD ["serve"]
