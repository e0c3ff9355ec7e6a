ARG BASE=python:3.12-slim
FROM ${BASE}

ENV PATH=/opt/heddled/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HEDDLED_ROOT=/app \
    HEDDLED_HOST=0.0.0.0

# The lock comes first, so that a change to Heddled itself does not reinstall its libraries.
COPY requirements.txt /src/
RUN python3 -m venv /opt/heddled && pip install --no-cache-dir -r /src/requirements.txt
COPY pyproject.toml README.md /src/
COPY heddled /src/heddled
RUN pip install --no-cache-dir --no-deps /src && rm -r /src

WORKDIR /app
EXPOSE 5005
HEALTHCHECK --interval=30s --start-period=10s \
    CMD ["python3", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:5005/api/health')"]
CMD ["heddled", "serve"]
