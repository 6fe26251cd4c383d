# Three bridges behind nginx, in front of the sample agent. The endpoint is http://localhost:8722/mcp.
#
#   export BRIDGE_STATE_KEY=$(a2a-mcp-bridge keygen) BRIDGE_TOKEN=$(a2a-mcp-bridge keygen)
#   docker compose -f scripts/fleet/compose.yaml up --build
name: a2a-mcp-bridge

x-bridge: &bridge
  build: { context: ../.., dockerfile: scripts/fleet/Dockerfile, target: bridge }
  command: [serve, "demo=http://agent:8000"]
  depends_on: [agent]
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  BRIDGE_STATE_KEY: ${BRIDGE_STATE_KEY:?make one with a2a-mcp-bridge keygen}
  BRIDGE_STATE_KEY_PREVIOUS: ${BRIDGE_STATE_KEY_PREVIOUS:-}
  BRIDGE_TOKEN: ${BRIDGE_TOKEN:?choose the token that clients will send}
  BRIDGE_ALLOWED_HOSTS: ${BRIDGE_ALLOWED_HOSTS:-localhost}

services:
  # Named services, where replicas would all be replaced at once.
  bridge-1:
    <<: *bridge
    environment: { <<: *settings, BRIDGE_INSTANCE_ID: bridge-1 }
  bridge-2:
    <<: *bridge
    environment: { <<: *settings, BRIDGE_INSTANCE_ID: bridge-2 }
  bridge-3:
    <<: *bridge
    environment: { <<: *settings, BRIDGE_INSTANCE_ID: bridge-3 }

  agent:
    build: { context: ../.., dockerfile: scripts/fleet/Dockerfile, target: sample-agent }
    init: true

  nginx:
    # `resolve` needs 1.27.3 or later.
    image: nginx:1.30
    command: [nginx, -p, /tmp, -c, /etc/fleet/nginx.conf]
    ports: ["127.0.0.1:8722:8080"]
    restart: unless-stopped
    depends_on:
      bridge-1: { condition: service_healthy }
      bridge-2: { condition: service_healthy }
      bridge-3: { condition: service_healthy }
    configs:
      - { source: nginx, target: /etc/fleet/nginx.conf }
      - { source: listen, target: /etc/fleet/listen.conf }
      - { source: pool, target: /etc/fleet/pool.conf }

configs:
  nginx:
    file: nginx.conf
  listen:
    content: listen 8080;
  pool:
    # A container that is replaced may get another address, so nginx goes on asking Docker's DNS.
    content: |
      resolver 127.0.0.11 valid=1s;
      server bridge-1:8722 resolve max_fails=0;
      server bridge-2:8722 resolve max_fails=0;
      server bridge-3:8722 resolve max_fails=0;
