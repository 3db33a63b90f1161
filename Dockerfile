FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/crowdsite \
    && /opt/crowdsite/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[s3]'

FROM python:3.11-slim-bookworm
COPY --from=build /opt/crowdsite /opt/crowdsite
RUN useradd --uid 10001 --create-home crowdsite && install -d -o crowdsite -g crowdsite -m 700 /data
ENV PATH=/opt/crowdsite/bin:$PATH CROWDSITE_DATA_DIR=/data OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/crowdsite
VOLUME /data
EXPOSE 8000
# Alone, the image is a whole site on SQLite. docker-compose.yml runs each part in a container of its own.
CMD ["crowdsite", "up", "--share", "localhost"]
