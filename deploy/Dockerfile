# From the repository's root: docker build -f deploy/Dockerfile -t streetdesk .
FROM python:3.12-slim-trixie AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/streetdesk UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.12-slim-trixie
# pg_dump and pg_restore, for backups. They must be no older than the server.
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/streetdesk streetdesk
COPY --from=build /opt/streetdesk /opt/streetdesk
ENV PATH=/opt/streetdesk/bin:$PATH PYTHONUNBUFFERED=1 STREETDESK_FILES=/var/lib/streetdesk/files
USER 10001
WORKDIR /var/lib/streetdesk
EXPOSE 8000
ENTRYPOINT ["streetdesk"]
CMD ["web", "--bind", "0.0.0.0:8000"]
