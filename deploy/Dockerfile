# From the repository's root: docker build -f deploy/Dockerfile -t banditd:0.1.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
# As constraints, the pins fix each dependency's version.
RUN python -m venv /opt/banditd \
    && /opt/banditd/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/banditd /opt/banditd
ENV PATH=/opt/banditd/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    BANDITD_HOST=0.0.0.0 \
    BANDITD_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['BANDITD_PORT'])); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["banditd"]
CMD ["serve"]
