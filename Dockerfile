ARG BASE=python:3.12-slim

FROM ${BASE} AS libraries
COPY requirements.txt /src/
RUN python3 -m venv /opt/heddled \
    && /opt/heddled/bin/pip install --no-cache-dir --no-deps -r /src/requirements.txt

FROM libraries AS package
COPY pyproject.toml README.md /src/
COPY heddled /src/heddled
RUN /opt/heddled/bin/pip install --no-cache-dir --no-deps --prefix /package /src \
    && printf '#!/bin/sh\nexec /opt/heddled/bin/python3 -P -m heddled.cli.container "$@"\n' \
        > /package/bin/heddled \
    && chmod -R a+rX /package

FROM ${BASE}
# Two layers, so that a change to Heddled itself does not store its libraries again.
COPY --from=libraries /opt/heddled /opt/heddled
COPY --from=package /package /opt/heddled
# /app itself is root's: a folder made there would be lost with the container.
RUN useradd --uid 10002 --user-group --create-home heddled \
    && mkdir /app && cd /app \
    && install -d -o heddled -g heddled agents tools work jarvis var \
    && install -d -o heddled -g heddled -m 700 data

ENV PATH=/opt/heddled/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HEDDLED_ROOT=/app \
    HEDDLED_HOST=0.0.0.0 \
    HEDDLED_PORT=5005
USER 10002:10002
WORKDIR /app
EXPOSE 5005
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m \
    CMD ["python3", "-I", "-S", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['HEDDLED_PORT'])); c.request('GET', '/api/health'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["heddled", "serve"]
