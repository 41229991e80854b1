# Serves a bundle on a CPU, without torch. docs/serving.md has the commands.
FROM python:3.11-slim
WORKDIR /src
COPY requirements-serving.txt constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt -r requirements-serving.txt
COPY . .
RUN pip install --no-cache-dir --no-deps .
USER 10001:10001
WORKDIR /
ENV HARNESS_SERVE_SYSTEMS=/bundle HARNESS_SERVE_HOST=0.0.0.0 HARNESS_SERVE_PORT=8000 HARNESS_CACHE=/tmp/harness
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import os, urllib.request as u; u.urlopen(f\"http://127.0.0.1:{os.environ['HARNESS_SERVE_PORT']}/health\")"]
ENTRYPOINT ["harness", "serve"]
