# Serves an export. From the repository's root:
#   docker build --file runtime/Dockerfile --build-arg MODEL=my-export --tag my-tagger .
#   docker run --publish 8000:8000 --env SPANSIEVE_TOKEN my-tagger
FROM python:3.12-slim

COPY LICENSE /build/
COPY runtime /build/runtime
COPY src /build/src
RUN pip install --no-cache-dir '/build/runtime[serve]' && rm -r /build && useradd --create-home tagger

ARG MODEL
COPY --chown=tagger ${MODEL:?give --build-arg MODEL=FOLDER} /model
USER tagger
# The decoder is compiled on first use, which would otherwise delay every start.
RUN spansieve predict /model --threshold 0.1 --text "Ada moved to Oslo."

EXPOSE 8000
ENTRYPOINT ["spansieve", "serve", "/model", "--host", "0.0.0.0"]
