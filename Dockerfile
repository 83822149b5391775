FROM python:3.11-slim-bookworm

# Most local MCP servers are started by npx or uvx.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap chromium-headless-shell fonts-wqy-microhei npm \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt /source uv && rm -rf /source

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home deskhand && install -d -o deskhand -m 700 /data
USER 10001
ENV DESKHAND_DATA=/data
WORKDIR /data

ENTRYPOINT ["deskhand"]
CMD ["up", "--host", "0.0.0.0"]
